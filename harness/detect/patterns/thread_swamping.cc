#include <fmt/core.h>

#include "analysis/cpu_census.h"
#include "detect/detector.h"
#include "detect/episodes.h"
#include "detect/suspects.h"

namespace patlab::detect {
namespace {

using analysis::Census;
using analysis::Crew;
using analysis::Demand;

constexpr Nanos kGap = 300 * kMillisecond;

struct Tally {
  Party aggressor;
  std::size_t threads = 0;
  Nanos swamped = 0;  // The windows in which it had a victim.
  Nanos running = 0, waiting = 0;
  Suspects victims;
};

class ThreadSwamping final : public Detector {
 public:
  ThreadSwamping(model::Model& model, const Limits& limits)
      : census_(model.use<analysis::CpuCensus>()),
        max_ratio_(limits["max_execution_ratio"]),
        min_threads_(limits["min_threads"]),
        min_ready_share_(limits["min_ready_share"]),
        min_duration_(limits.ms("min_duration_ms")),
        episodes_(kGap, [this](Span span, const Tally& tally) { conclude(span, tally); }) {
    census_.taken.connect([this](const Census& census) { inspect(census); });
  }

  model::Coverage coverage() const override { return census_.coverage(); }

  void finish() override {
    episodes_.close_all();
    measure(wanted_ > 0 ? ratio(got_, wanted_) : 1.0);
    if (const auto reason = census_.doubt()) doubt(*reason);
  }

 private:
  void inspect(const Census& census) {
    episodes_.sweep(census.span.begin);
    for (const Crew& crowd : census.crowds) {
      if (crowd.members.size() >= min_threads_) {
        find_victims(census, crowd);
      } else {
        got_ += crowd.running;
        wanted_ += crowd.running + crowd.waiting;
      }
    }
  }

  void find_victims(const Census& census, const Crew& aggressor) {
    Tally* tally = nullptr;
    for (const Crew& others : census.crowds) {
      // Two crowds of a size share the machine; neither swamps the other.
      if (others.members.size() * 2 > aggressor.members.size() || &others == &aggressor) continue;
      for (const Demand* victim : others.members) {
        if (!is_swamped(census, *victim, aggressor)) continue;
        if (tally == nullptr) {
          tally = &episodes_.extend(aggressor.id, census.span);
          tally->aggressor = census_.party_of(aggressor);
          tally->threads = std::max(tally->threads, aggressor.members.size());
          tally->swamped += census.span.length();
        }
        tally->running += victim->running;
        tally->waiting += victim->waiting;
        tally->victims.add(&victim->thread, victim->total());
      }
    }
  }

  bool is_swamped(const Census& census, const Demand& victim, const Crew& aggressor) const {
    const bool gave_way = victim.thread.gives_way_to(aggressor.members.front()->thread.priority);
    return !gave_way && ratio(victim.total(), census.span.length()) >= min_ready_share_ &&
           ratio(victim.running, victim.total()) <= max_ratio_ &&
           census.share_behind(std::array{&victim}, aggressor.members) >= 0.5;
  }

  void conclude(Span span, const Tally& tally) {
    // Many short-lived bystanders that each wait a little are not a swamped thread.
    const Nanos longest_ready = tally.victims.ranked().front().amount;
    if (tally.swamped < min_duration_ || ratio(longest_ready, min_duration_) < min_ready_share_) return;
    const double execution_ratio = ratio(tally.running, tally.running + tally.waiting);
    measure(execution_ratio);
    Finding finding{
        .span = span, .culprits = {tally.aggressor}, .victims = tally.victims.worst(), .lost = tally.waiting};
    finding.summary = fmt::format(
        "Beside {} busy threads of {}, {} ran for {:.0f}% of the time that it was ready to.", tally.threads,
        describe(tally.aggressor), describe(finding.victims.front()), 100 * execution_ratio);
    finding.evidence = {{"execution_ratio", execution_ratio, max_ratio_},
                        {"aggressor_threads", static_cast<double>(tally.threads), min_threads_},
                        {"duration_ms", to_ms(tally.swamped), to_ms(min_duration_)}};
    report(std::move(finding));
  }

  analysis::CpuCensus& census_;
  double max_ratio_, min_threads_, min_ready_share_;
  Nanos min_duration_;
  Episodes<Crew::Id, Tally> episodes_;
  Nanos got_ = 0, wanted_ = 0;  // By busy threads outside any crowd.
};

const Registration kPattern({
    .name = "thread-swamping",
    .summary = "Another program's many threads crowd a thread off the CPU",
    .story = "The scheduler shares a CPU among threads, not among programs. A program that starts many busy "
             "threads takes nearly all of it, and its neighbour, ready to run, spends its time in the queue.",
    .rule = "A thread runs for a small part of the time that it is ready to run, with sleep left out, and "
            "most of its waiting is behind the busy threads of one other process, or the children of one "
            "parent. A thread that gave way by its nice value does not count. Names that process or parent, "
            "and the threads that waited.",
    .advice = "Put the aggressor in a cgroup of its own, so that it competes as one (`systemd-run --scope -p "
              "CPUWeight=20`), or nice it, confine it to other CPUs, or start fewer threads.",
    .signal = "execution_ratio",
    .low_is_bad = true,
    .thresholds = {{"max_execution_ratio", 0.6,
                    "The victim's running time over its running and queueing time"},
                   {"min_threads", Census::kSmallestCrowd, "Busy threads of the aggressor"},
                   {"min_ready_share", 0.5,
                    "Share of wall-clock time for which the victim is running or queueing"},
                   {"min_duration_ms", 500, "How long it goes on"}},
    .make = make<ThreadSwamping>,
});

}  // namespace
}  // namespace patlab::detect
