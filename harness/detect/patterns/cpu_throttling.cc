#include <fmt/core.h>

#include <limits>
#include <utility>

#include "detect/detector.h"
#include "detect/episodes.h"
#include "detect/hogs.h"
#include "model/family.h"
#include "model/quotas.h"

namespace patlab::detect {
namespace {

constexpr Nanos kGap = 500 * kMillisecond;

struct Tally {
  int stops = 0;      // Threads that are stopped together count once.
  Nanos stopped = 0;  // With at least one thread stopped.
  Span latest;
  Nanos earliest = 0;  // The end of the stop before the latest.
  Nanos longest = 0;
  Suspects spenders, victims;
};

class CpuThrottling final : public Detector {
 public:
  CpuThrottling(model::Model& model, const Limits& limits)
      : threads_(model.use<model::Threads>()),
        scheduler_(model.use<model::Scheduler>()),
        quotas_(model.use<model::Quotas>()),
        min_stopped_(limits.ms("min_throttled_ms")),
        min_share_(limits["min_throttled_share"]),
        min_stops_(limits["min_stops"]),
        episodes_(kGap, [this](Span span, const Tally& tally) { conclude(span, tally); }) {
    quotas_.stopped.connect([this](const model::QuotaStop& stop) { on_stop(stop); });
    measure(0);
  }

  model::Coverage coverage() const override { return quotas_.coverage(); }
  void finish() override { episodes_.close_all(); }

 private:
  void on_stop(const model::QuotaStop& stop) {
    // A stop is told when it ends, so another family's may have begun a whole period ago.
    episodes_.sweep(stop.span.begin - kSecond);
    Tally& tally = episodes_.extend(model::family_of(stop.thread), stop.span);
    if (tally.stops == 0 || stop.span.begin >= tally.latest.end) {
      ++tally.stops;
      tally.earliest = tally.stops == 1 ? std::numeric_limits<Nanos>::min() : tally.latest.end;
      tally.latest = {stop.span.begin, stop.span.begin};
    }
    // Threads that were stopped together are told in any order.
    const Span joined = hull(tally.latest, {std::max(stop.span.begin, tally.earliest), stop.span.end});
    tally.stopped += joined.length() - tally.latest.length();
    tally.latest = joined;
    tally.longest = std::max(tally.longest, stop.span.length());
    tally.victims.add(&stop.thread, stop.span.length());

    const Nanos running = scheduler_.times(stop.thread, stop.span.end).running;
    const std::optional<Nanos> earlier = std::exchange(running_at_stop_[stop.thread], running);
    tally.spenders.add(&stop.thread, running - earlier.value_or(running));
  }

  void conclude(Span span, const Tally& tally) {
    const double share = ratio(tally.stopped, span.length());
    if (tally.stops < min_stops_ || share < min_share_) return;
    measure(to_ms(tally.stopped));
    if (tally.stopped < min_stopped_) return;

    Finding finding{.span = span, .victims = tally.victims.worst(), .lost = tally.stopped};
    finding.culprits = {hog_among(tally.spenders, threads_).value_or(finding.victims.front())};
    finding.summary = fmt::format(
        "{} spent its cgroup's CPU quota {} times, which stopped the group for {:.0f}% of the time, and for "
        "up to {} at once.",
        describe(finding.culprits), tally.stops, 100 * share, format_duration(tally.longest));
    finding.evidence = {{"throttled_ms", to_ms(tally.stopped), to_ms(min_stopped_)},
                        {"throttled_share", share, min_share_},
                        {"stops", static_cast<double>(tally.stops), min_stops_},
                        {"longest_stop_ms", to_ms(tally.longest)}};
    report(std::move(finding));
  }

  model::Threads& threads_;
  model::Scheduler& scheduler_;
  model::Quotas& quotas_;
  Nanos min_stopped_;
  double min_share_, min_stops_;
  model::PerThread<std::optional<Nanos>> running_at_stop_;
  Episodes<std::int32_t, Tally> episodes_;
};

const Registration kPattern({
    .name = "cpu-throttling",
    .summary = "A cgroup spends its CPU quota, and is stopped until the next period",
    .story =
        "A container's CPU limit is a budget for each period, usually of 100 ms. Once it is spent, every "
        "thread of the cgroup stops until the period ends, even beside idle CPUs, and even one that asked "
        "for next to nothing.",
    .rule =
        "Again and again a thread that is ready to run stays off the CPU: the CPU goes idle instead, or the "
        "wait is longer than its queue explains and ends just after the same slow timer as the last one. "
        "Names whoever of the stopped threads used the most CPU time. All of them are victims.",
    .advice =
        "Confirm it with nr_throttled in the cgroup's cpu.stat. Raise cpu.max (a container's CPU limit), "
        "allow bursts with cpu.max.burst, or share by cpu.weight instead. Size thread pools by the "
        "quota, and keep batch work out of the cgroup that serves requests.",
    .signal = "throttled_ms",
    .thresholds = {{"min_throttled_ms", 250, "The time for which the group is stopped, in all"},
                   {"min_throttled_share", 0.15, "The same, as a share of wall-clock time"},
                   {"min_stops", 3, "Stops, at most 500 ms apart"}},
    .causes = {"scheduler-latency", "thread-swamping", "unfair-scheduling", "suboptimal-threading"},
    .make = make<CpuThrottling>,
});

}  // namespace
}  // namespace patlab::detect
