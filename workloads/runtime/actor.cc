#include "runtime/actor.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "base/error.h"

namespace patlab::workloads {
namespace {

// std::atomic's own waiting does not reach across processes, and a mutex would add lock events to the trace.
void await_nonzero(std::atomic<int>& word) {
  while (word == 0) syscall(SYS_futex, &word, FUTEX_WAIT, 0, nullptr);
}

void publish(std::atomic<int>& word, int value) {
  word = value;
  syscall(SYS_futex, &word, FUTEX_WAKE, 1);
}

}  // namespace

void pin(int tid, int cpu) {
  cpu_set_t cpus{};
  CPU_SET(cpu, &cpus);
  checked(sched_setaffinity(tid, sizeof cpus, &cpus), "sched_setaffinity");
}

void place(const Placement& placement) {
  if (placement.cpu >= 0) pin(0, placement.cpu);
  if (placement.nice != 0) checked(setpriority(PRIO_PROCESS, gettid(), placement.nice), "setpriority");
  if (placement.fifo_priority > 0) {
    const sched_param priority{placement.fifo_priority};
    checked(sched_setscheduler(0, SCHED_FIFO, &priority), "sched_setscheduler");
  }
}

void* shared_memory(std::size_t size) {
  void* memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED) fail_errno("mmap");
  return memory;
}

Actor::Actor(Kind kind, std::string name, const Placement& placement, const std::function<void()>& body)
    : kind_(kind), name_(std::move(name)), gate_(new (shared_memory(sizeof(Gate))) Gate{}), pid_(getpid()) {
  if (kind == Kind::kThread) {
    thread_ = std::thread([this, placement, body] { perform(placement, body); });
  } else if (pid_ = checked(fork(), "fork"); pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    perform(placement, body);
    _exit(0);
  }
  await_nonzero(gate_->tid);
}

void Actor::perform(const Placement& placement, const std::function<void()>& body) const {
  try {
    prctl(PR_SET_NAME, name_.c_str());
    publish(gate_->tid, gettid());
    place(placement);
    await_nonzero(gate_->open);
    body();
  } catch (const std::exception& error) {
    abandon(error.what());
  }
}

Party Actor::process() const { return process_party(pid_, kind_ == Kind::kProcess ? name_ : "work"); }

void Actor::release() { publish(gate_->open, 1); }

void Actor::join() {
  if (const int signal = await_signal()) fail("{} was ended by signal {}", name_, signal);
}

int Actor::await_signal() {
  if (std::exchange(ended_, true)) return 0;
  if (kind_ == Kind::kThread) {
    thread_.join();
    return 0;
  }
  int status = 0;
  checked(waitpid(pid_, &status, 0), "waitpid");
  if (WIFSIGNALED(status)) return WTERMSIG(status);
  if (WEXITSTATUS(status) != 0) fail("{} exited with status {}", name_, WEXITSTATUS(status));
  return 0;
}

void abandon(std::string_view message) {
  fmt::print(stderr, "{}\n", message);
  _exit(1);
}

}  // namespace patlab::workloads
