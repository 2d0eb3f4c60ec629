#include "record/stack_sampler.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <fstream>
#include <string>

#include "base/error.h"

namespace patlab::record {
namespace fs = std::filesystem;
namespace {

constexpr std::uint32_t kStackBytes = 8192;
constexpr std::size_t kRingBytes = std::size_t{4} << 20;
constexpr std::size_t kChainRingBytes = std::size_t{512} << 10;

}  // namespace

// One CPU's records.
class StackSampler::Ring {
 public:
  Ring(int fd, std::int32_t cpu, std::size_t size) : fd_(fd), cpu_(cpu), size_(size) {
    void* memory = mmap(nullptr, size_ + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) fail_errno("cannot map perf's buffer, which may need root");
    page_ = static_cast<perf_event_mmap_page*>(memory);
  }
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() { munmap(page_, size_ + getpagesize()); }

  int fd() const { return fd_; }

  const std::optional<Record>& front() {
    const std::uint64_t tail = page_->data_tail;
    if (front_ || std::atomic_ref(page_->data_head).load(std::memory_order_acquire) == tail) return front_;
    const char* data = reinterpret_cast<const char*>(page_) + page_->data_offset;
    const std::size_t at = tail % size_;
    Record record{.cpu = cpu_};
    std::memcpy(&record.header, data + at, sizeof record.header);
    record.body = {data + at, record.header.size};
    if (at + record.header.size > size_) {
      wrapped_.assign(data + at, size_ - at).append(data, at + record.header.size - size_);
      record.body = wrapped_;
    }
    record.body.remove_prefix(sizeof record.header);
    // A sample has its time after its address and thread. Other records end with it.
    const std::size_t place =
        record.header.type == PERF_RECORD_SAMPLE ? 16 : record.body.size() - sizeof(Nanos);
    std::memcpy(&record.time, record.body.data() + place, sizeof(Nanos));
    return front_ = record;
  }

  void pop() {
    if (front_) std::atomic_ref(page_->data_tail).fetch_add(front_->header.size, std::memory_order_release);
    front_.reset();
  }

 private:
  int fd_;
  std::int32_t cpu_;
  std::size_t size_;
  perf_event_mmap_page* page_ = nullptr;
  std::optional<Record> front_;
  std::string wrapped_;
};

StackSampler::StackSampler(std::int64_t pid, Nanos snapshot, bool frame_pointers)
    : rings_(sysconf(_SC_NPROCESSORS_CONF)) {
  perf_event_attr clock{.type = PERF_TYPE_SOFTWARE, .size = sizeof clock, .config = PERF_COUNT_SW_CPU_CLOCK};
  clock.sample_period = snapshot;
  clock.sample_type =
      PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
  clock.inherit = clock.sample_id_all = clock.use_clockid = 1;
  clock.clockid = CLOCK_MONOTONIC;
  clock.disabled = clock.enable_on_exec = pid == 0 ? 1 : 0;
  if (!frame_pointers) {
    clock.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    clock.sample_regs_user = kRegisters;
    clock.sample_stack_user = kStackBytes;
    clock.exclude_callchain_user = 1;
  }
  if (pid == 0) {
    attach(0, clock);
    return;
  }
  // Each thread takes two descriptors for each CPU.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  attach_to_family(pid, clock);
}

StackSampler::~StackSampler() = default;

// Lists come before attaching, since what starts after that inherits the events and must not get more.
void StackSampler::attach_to_family(std::int64_t pid, const perf_event_attr& clock) {
  std::vector<std::int64_t> threads;
  std::vector<std::int64_t> children;
  std::error_code gone;
  for (const auto& task : fs::directory_iterator(fmt::format("/proc/{}/task", pid), gone)) {
    threads.push_back(std::stoll(task.path().filename()));
    std::ifstream list(task.path() / "children");
    for (std::int64_t child = 0; list >> child;) children.push_back(child);
  }
  // patlab may have been started from the shell that it is to follow.
  if (pid == getpid()) return;
  processes_.push_back(pid);
  for (const std::int64_t tid : threads) attach(tid, clock);
  for (const std::int64_t child : children) attach_to_family(child, clock);
}

void StackSampler::attach(std::int64_t tid, const perf_event_attr& clock) {
  perf_event_attr switches = clock;
  switches.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
  switches.sample_period = 1;
  switches.context_switch = switches.task = switches.comm = switches.comm_exec = 1;
  switches.mmap = switches.mmap2 = switches.build_id = 1;
  for (int cpu = 0; cpu < std::ssize(rings_); ++cpu) {
    for (perf_event_attr event : {clock, switches}) {
      Fd fd(static_cast<int>(syscall(SYS_perf_event_open, &event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
      if (!fd && (errno == ESRCH || errno == ENODEV)) break;  // The thread has ended, or the CPU is offline.
      if (!fd && (errno == EACCES || errno == EPERM))
        fail("perf may not take snapshots of kernel stacks here.\nFix: run as root, or use --vm.");
      if (!fd) fail_errno("perf cannot take snapshots of stacks");
      if (rings_[cpu]) {
        checked(ioctl(fd.get(), PERF_EVENT_IOC_SET_OUTPUT, rings_[cpu]->fd()), "perf's buffer");
      } else {
        rings_[cpu] =
            std::make_unique<Ring>(fd.get(), cpu, clock.sample_stack_user > 0 ? kRingBytes : kChainRingBytes);
      }
      events_.push_back(std::move(fd));
    }
  }
}

std::optional<StackSampler::Record> StackSampler::take(Nanos before) {
  if (taken_from_ != nullptr) std::exchange(taken_from_, nullptr)->pop();
  for (const auto& ring : rings_) {
    if (!ring) continue;
    if (const auto& record = ring->front(); record && record->time < before) {
      before = record->time;
      taken_from_ = ring.get();
    }
  }
  return taken_from_ != nullptr ? taken_from_->front() : std::nullopt;
}

}  // namespace patlab::record
