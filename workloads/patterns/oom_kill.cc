#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "runtime/cgroup.h"
#include "runtime/inducer.h"
#include "runtime/memory.h"

namespace patlab::workloads {
namespace {

// An exiting process frees its last 40 MB only after it has told the OOM killer to look elsewhere. With less
// than that, a second process is sometimes killed.
constexpr int kVictimMb = 48;

// The kernel's own account of who ran out of memory. When the whole machine does, that can be anyone.
class KernelLog {
 public:
  KernelLog() : log_(Fd::open("/dev/kmsg", O_RDONLY | O_NONBLOCK)) { lseek(log_.get(), 0, SEEK_END); }

  std::optional<int> invoker_of_oom_killer() const {
    bool invoked = false;
    std::array<char, 8192> record{};
    for (ssize_t size = 0; (size = read(log_.get(), record.data(), record.size())) > 0;) {
      const std::string line(record.data(), size);
      invoked = invoked || line.find("invoked oom-killer") != std::string::npos;
      const std::size_t pid = line.find(" PID: ");
      if (invoked && pid != std::string::npos) return std::stoi(line.substr(pid + 6));
    }
    return std::nullopt;
  }

 private:
  Fd log_;
};

// Stops at the first kill, so that there is no second. Pages that it `lends` may be reclaimed without I/O.
void grow(std::size_t demand, bool lends, std::int64_t earlier_kills, Nanos& last_step) {
  const auto memory = map_memory(demand, MADV_NOHUGEPAGE);
  for (std::size_t offset = 0; offset < demand; offset += kMebibyte) {
    const Nanos now = monotonic_now();
    if (vmstat("oom_kill") > earlier_kills) return;
    last_step = now;
    populate(memory.subspan(offset, kMebibyte));
    if (lends) advise(memory.subspan(offset, kMebibyte), MADV_FREE);
  }
}

Truth induce(Stage& stage) {
  const bool global = stage.form() == "global";
  if (global && read_counter("/proc/meminfo", "SwapTotal") > 0) throw Skip{"the machine has swap"};
  stage.set("/proc/sys/vm/oom_dump_tasks", "0");
  const int headroom_mb = stage.count("headroom_mb");
  const auto demand = static_cast<std::size_t>(headroom_mb * stage.number("demand")) * kMebibyte;
  std::optional<Cgroup> group;
  if (!global) group = Cgroup::with_memory_limit(stage, (kVictimMb + headroom_mb) * kMebibyte);
  const auto enlist = [&](const Actor& actor, int oom_score_adj) {
    write_kernel_file(fmt::format("/proc/{}/oom_score_adj", actor.pid()), std::to_string(oom_score_adj));
    if (group) group->add(actor);
  };
  const Timeline& timeline = stage.timeline();
  const std::int64_t kills = vmstat("oom_kill");
  const int cpu = stage.pick(2);
  Nanos& last_step = stage.shared<Nanos>();
  auto& settled = stage.shared<std::atomic<bool>>();
  auto& grown = stage.shared<std::atomic<bool>>();

  // The victim is innocent: it holds little and never grows, but has the highest score.
  Actor& victim = stage.process({.cpu = 1 - cpu}, [&] {
    populate(map_memory(kVictimMb * kMebibyte, MADV_NOHUGEPAGE));
    settled = true;
    compute_until(timeline.end);
    while (!grown) compute(100);  // However long that takes, there has to be a victim.
  });
  const Actor& grower = stage.process({.cpu = cpu}, [&] {
    sleep_until(timeline.onset);
    while (!settled) sleep_for(10 * kMillisecond);
    grow(demand, stage.form() == "reclaim", kills, last_step);
    grown = true;
    sleep_until(timeline.end);
  });
  enlist(victim, 1000);
  // The kernel picks again if the victim ends between its check of the limit and its choice. In a cgroup it
  // may find nobody, and then retries the fault. On the whole machine that would be a panic.
  enlist(grower, global ? 0 : -1000);
  if (global) {
    lock_running_programs();
    // The victim's pages could all stay on its CPU's own free list, and a second process would be killed.
    stage.set("/proc/sys/vm/percpu_pagelist_high_fraction", "1000");
    PhysicalMemory(stage).leave_available(kVictimMb + headroom_mb);
  }

  const KernelLog log;
  stage.open_window();
  if (stage.form() == "signal") {
    sleep_until(timeline.relief);
    checked(kill(victim.pid(), SIGKILL), "kill");
  }
  const int signal = victim.await_signal();
  const Nanos death = monotonic_now();
  stage.close_window();

  const int trigger = log.invoker_of_oom_killer().value_or(grower.tid());
  return {.span = Span{last_step, std::max(last_step, death)},
          .culprits = {trigger == grower.tid() ? grower.thread() : thread_party(trigger)},
          .victims = {victim.process()},
          .witness = {{"oom_kills", vmstat("oom_kill") - kills},
                      {"victim_signal", signal},
                      {"reclaimed_pages", group ? group->counter("memory.stat", "pgsteal") : 0},
                      {"grew", last_step > 0}}};
}

const Registration kInducer({"oom-kill", induce});

}  // namespace
}  // namespace patlab::workloads
