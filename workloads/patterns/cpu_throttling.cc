#include <fmt/core.h>

#include "runtime/cgroup.h"
#include "runtime/inducer.h"

namespace patlab::workloads {
namespace {

constexpr double kAmpleCpus = 4;
constexpr Nanos kRest = 20 * kMillisecond;
constexpr Nanos kLightWork = 200 * kMicrosecond;

// Returns the longest time by which it overslept.
Nanos work_lightly_until(Nanos end) {
  Nanos worst = 0;
  for (Nanos due = monotonic_now() + kRest; due < end; due = monotonic_now() + kRest) {
    sleep_until(due);
    worst = std::max(worst, monotonic_now() - due);
    compute_until(monotonic_now() + kLightWork);
  }
  sleep_until(end);
  return worst;
}

Truth induce(Stage& stage) {
  const Cgroup group(stage, "cpu");
  const Nanos period = stage.ms("period_ms");
  const auto allow = [&](double cpus) {
    const Nanos microseconds = period / kMicrosecond;
    group.set("cpu.max", fmt::format("{:.0f} {}", cpus * static_cast<double>(microseconds), microseconds));
  };
  allow(kAmpleCpus);
  const Timeline& timeline = stage.timeline();
  const int cpu = stage.pick(2);
  Nanos& overslept = stage.shared<Nanos>();

  const Actor& spender = stage.process({.cpu = cpu}, [&] {
    work_lightly_until(timeline.onset);
    compute_until(timeline.relief);
    work_lightly_until(timeline.end);
  });
  // It asks for next to nothing, but shares the quota.
  const Actor& bystander = stage.process({.cpu = cpu}, [&] { overslept = work_lightly_until(timeline.end); });
  group.add(spender);
  group.add(bystander);
  if (stage.form() == "crowded") stage.thread({.cpu = cpu}, [&] { compute_until(timeline.end); });

  // The quota is tight only meanwhile, since starting and stopping the tracer costs each process CPU time.
  stage.open_window();
  sleep_until(timeline.onset);
  allow(stage.number("quota_cpus"));
  sleep_until(timeline.relief);
  allow(kAmpleCpus);
  stage.close_window();

  return {.span = timeline.cause(),
          .culprits = {spender.thread()},
          .victims = {spender.thread(), bystander.thread()},
          .witness = {{"throttled_ms", to_ms(group.counter("cpu.stat", "throttled_usec") * kMicrosecond)},
                      {"throttled_periods", group.counter("cpu.stat", "nr_throttled")},
                      {"periods", group.counter("cpu.stat", "nr_periods")},
                      {"bystander_late_ms", to_ms(overslept)}}};
}

const Registration kInducer({"cpu-throttling", induce});

}  // namespace
}  // namespace patlab::workloads
