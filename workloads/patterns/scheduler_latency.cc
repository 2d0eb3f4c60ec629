#include <algorithm>

#include "runtime/inducer.h"
#include "runtime/queueing.h"

namespace patlab::workloads {
namespace {

constexpr Nanos kPeriod = 5 * kMillisecond;
constexpr Nanos kWork = 100 * kMicrosecond;
constexpr Nanos kHogRest = 7 * kMillisecond;

// Wakes once a period until `end`, skipping the periods that it misses.
void tick_until(Nanos end, const std::function<void(Nanos)>& on_lateness) {
  for (Nanos now = monotonic_now(); now < end; now = monotonic_now()) {
    const Nanos due = (now / kPeriod + 1) * kPeriod;
    sleep_until(due);
    on_lateness(monotonic_now() - due);
    compute_until(monotonic_now() + kWork);
  }
}

Truth induce(Stage& stage) {
  const int cpu = stage.pick(2);
  const Timeline& timeline = stage.timeline();
  // Whichever of the two is real-time outranks the other.
  const bool victim_outranks = stage.form() == "preempting";

  const Actor& hog = stage.process({.cpu = cpu, .fifo_priority = victim_outranks ? 0 : 10}, [&] {
    const Nanos burst = stage.ms("burst_ms");
    for (Nanos start = timeline.onset; burst > 0 && start < timeline.relief; start += burst + kHogRest) {
      sleep_until(start);
      compute_until(std::min(start + burst, timeline.relief));
    }
  });
  stage.decoy({.cpu = 1 - cpu});

  std::vector<Nanos> lateness;
  lateness.reserve(stage.ms("duration_ms") / kPeriod + 2);
  Schedstat times;
  const Actor& victim = stage.thread({.cpu = cpu, .fifo_priority = victim_outranks ? 10 : 0}, [&] {
    tick_until(timeline.onset - kPeriod, [](Nanos) {});
    times =
        schedstat_during([&] { tick_until(timeline.relief, [&](Nanos late) { lateness.push_back(late); }); });
    tick_until(timeline.end, [](Nanos) {});
  });
  stage.perform();

  return {.span = timeline.cause(),
          .culprits = {hog.thread()},
          .victims = {victim.thread()},
          .witness = {{"p90_lateness_ms", to_ms(decile(lateness, 9))},
                      {"run_delay_ms", to_ms(times.waiting)},
                      {"wakeups", lateness.size()}}};
}

const Registration kInducer({"scheduler-latency", induce});

}  // namespace
}  // namespace patlab::workloads
