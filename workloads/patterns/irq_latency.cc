// A thread has a driver poll its device, on the CPU of a real-time thread that wakes by a timer.
#include <algorithm>

#include "base/files.h"
#include "runtime/inducer.h"
#include "runtime/queueing.h"

namespace patlab::workloads {
namespace {

constexpr Nanos kPeriod = 7 * kMillisecond;
constexpr Nanos kRest = 25 * kMillisecond;
constexpr int kMaskedInNearMiss = 2;

std::filesystem::path driver_file(const char* name) {
  return std::filesystem::path("/sys/kernel/patlab_busy") / name;
}
std::int64_t masked_polls() { return read_counter(driver_file("stats"), "masked_polls"); }

const char* manner_of(const Stage& stage, int poll) {
  if (stage.near_miss()) return poll < kMaskedInNearMiss ? "masked" : "pinned";
  return stage.induced() ? "masked" : "yielding";
}

Truth induce(Stage& stage) {
  const int cpu = stage.pick(2);
  const Timeline& timeline = stage.timeline();
  const std::int64_t masked_before = masked_polls();
  const Nanos length = stage.ms("poll_ms");
  // Counted rather than timed, so that a stalled CPU makes them late but no fewer.
  const int polls = std::max(1, static_cast<int>(stage.ms("duration_ms") / (length + kRest)));
  std::atomic<bool> polling = true;

  Span cause;
  const Actor& caller = stage.thread({.cpu = cpu}, [&] {
    sleep_until(timeline.onset);
    cause.begin = monotonic_now();
    for (int poll = 0; poll < polls; ++poll) {
      if (poll > 0) sleep_for(kRest);
      write_kernel_file(driver_file(manner_of(stage, poll)), std::to_string(length / kMicrosecond));
    }
    cause.end = monotonic_now();
    polling = false;
  });
  stage.decoy({.cpu = 1 - cpu});

  std::vector<Nanos> lateness;
  lateness.reserve(4 * stage.ms("duration_ms") / kPeriod);
  Schedstat times;
  const Actor& victim = stage.thread({.cpu = cpu, .fifo_priority = 10}, [&] {
    times = schedstat_during([&] {
      while (polling || monotonic_now() < timeline.end) {
        const Nanos due = monotonic_now() + kPeriod;
        sleep_until(due);
        lateness.push_back(monotonic_now() - due);
      }
    });
  });
  stage.perform();

  // Each poll delays one wake-up at most, so this is the middle one of those.
  std::ranges::sort(lateness, std::greater{});
  const Nanos typical = polls / 2 < std::ssize(lateness) ? lateness[polls / 2] : 0;
  return {.span = cause,
          .culprits = {caller.thread(), function_party("serve_device")},
          .victims = {victim.thread()},
          .witness = {{"masked_polls", masked_polls() - masked_before},
                      {"lateness_ms", to_ms(typical)},
                      {"run_delay_ms", to_ms(times.waiting)},
                      {"wakeups", lateness.size()}}};
}

const Registration kInducer({"irq-latency", induce});

}  // namespace
}  // namespace patlab::workloads
