#include <fmt/core.h>

#include <limits>
#include <vector>

#include "analysis/critical_path.h"
#include "detect/detector.h"
#include "detect/episodes.h"
#include "detect/hogs.h"
#include "model/quotas.h"

namespace patlab::detect {
namespace {

using model::Thread;

constexpr Nanos kGap = 300 * kMillisecond;
constexpr std::size_t kMostUnconfirmed = 256;

// A thread's totals so far.
struct Progress {
  std::int64_t wakeups = 0;
  Nanos running = 0;
};

struct Sleeper {
  std::int64_t wakeups = 0;
  // When its CPU first showed life after its latest wake-up. A virtual CPU that its host has stalled shows
  // none.
  Nanos confirmed = std::numeric_limits<Nanos>::min();
};

struct Tally {
  Thread victim;
  Progress first, last;
  std::int64_t late = 0;
  Nanos lost = 0, longest = 0;
  Suspects hogs;
};

class SchedulerLatency final : public Detector {
 public:
  SchedulerLatency(model::Model& model, const Limits& limits)
      : threads_(model.use<model::Threads>()),
        scheduler_(model.use<model::Scheduler>()),
        graph_(model.use<analysis::WakeGraph>()),
        quotas_(model.use<model::Quotas>()),
        late_(limits.ms("late_ms")),
        realtime_late_(limits.ms("realtime_late_ms")),
        min_late_(limits["min_late_wakeups"]),
        min_late_share_(limits["min_late_share"]),
        min_lost_(limits.ms("min_lost_ms")),
        min_lost_share_(limits["min_lost_share"]),
        lone_wait_(limits.ms("lone_wait_ms")),
        episodes_(kGap, [this](Span span, const Tally& tally) { conclude(span, tally); }) {
    auto& interrupts = model.use<model::Interrupts>();
    sees_ticks_ = interrupts.sees_ticks();
    if (sees_ticks_) watch_for_life(interrupts);
    scheduler_.waited.connect([this](const model::Stretch& wait) {
      if (wait.woken && !wait.thread.kernel) on_wait(wait);
    });
    measure(0);
  }

  model::Coverage coverage() const override { return graph_.coverage(); }
  void finish() override { episodes_.close_all(); }

 private:
  void watch_for_life(model::Interrupts& interrupts) {
    scheduler_.slept.connect([this](const model::Stretch& sleep) {
      const int cpu = scheduler_.status(sleep.thread).cpu;
      if (cpu >= 0 && unconfirmed_[cpu].size() < kMostUnconfirmed) unconfirmed_[cpu].push_back(&sleep.thread);
    });
    const auto confirm = [this](int cpu, Nanos now) {
      for (const Thread* thread : unconfirmed_[cpu]) {
        Nanos& confirmed = sleepers_[*thread].confirmed;
        if (confirmed < scheduler_.status(*thread).since) confirmed = now;
      }
      unconfirmed_[cpu].clear();
    };
    interrupts.returned.connect(
        [=](const model::Interruption& handler) { confirm(handler.cpu, handler.span.end); });
    scheduler_.switched.connect([=](const model::Switch& change) { confirm(change.cpu, change.time); });
  }

  Nanos limit_for(const Thread& thread) const { return thread.realtime() ? realtime_late_ : late_; }

  void on_wait(const model::Stretch& wait) {
    const Thread& thread = wait.thread;
    Sleeper& sleeper = sleepers_[thread];
    ++sleeper.wakeups;
    const Nanos proven_from = !sees_ticks_                           ? wait.span.begin
                              : sleeper.confirmed >= wait.span.begin ? sleeper.confirmed
                                                                     : wait.span.end;
    if (wait.span.end - proven_from < limit_for(thread)) return;
    if (quotas_.explains(wait)) return;  // Whoever ran meanwhile did not keep it waiting.

    Nanos taken = 0;
    walk_hogs(wait, [&](const Thread&, Nanos time) { taken += time; });
    if (taken * 2 < wait.span.length()) return;

    episodes_.sweep(wait.span.begin);
    Tally& tally = episodes_.extend(thread.serial, wait.span);
    tally.victim = thread;
    tally.last = {sleeper.wakeups, scheduler_.times(thread, wait.span.end).running};
    if (tally.late++ == 0) tally.first = tally.last;
    tally.lost += wait.span.length();
    tally.longest = std::max(tally.longest, wait.span.length());
    walk_hogs(wait, [&](const Thread& hog, Nanos time) { tally.hogs.add(&hog, time); });
  }

  // Calls visit(thread, time) for those that had the CPU, but for any to which the waiter gave way by its
  // nice value.
  void walk_hogs(const model::Stretch& wait, auto visit) const {
    const auto note = [&](const Thread& hog, int priority, Nanos time) {
      if (!wait.thread.gives_way_to(priority)) visit(hog, time);
    };
    analysis::walk_critical_path(graph_, wait.thread, wait.span, [&](const analysis::Step& step) {
      analysis::walk_preempters(graph_, step, [&](const analysis::Step& run) {
        note(run.thread, run.priority, run.span.length());
      });
    });
  }

  void conclude(Span span, const Tally& tally) {
    const std::int64_t wakeups = tally.last.wakeups - tally.first.wakeups + 1;
    const double late_share = ratio(tally.late, wakeups);
    const double lost_share = ratio(tally.lost, span.length());
    // A thread that computes for about as long as it queues is sharing a CPU, not waking late.
    if (tally.lost < 2 * (tally.last.running - tally.first.running)) return;
    measure(to_ms(tally.lost));
    const bool steady = tally.late >= min_late_ && late_share >= min_late_share_ && tally.lost >= min_lost_ &&
                        lost_share >= min_lost_share_;
    if (!steady && tally.longest < lone_wait_) return;

    Finding finding{.span = span, .victims = {tally.victim.party()}, .lost = tally.lost};
    if (const auto hog = hog_among(tally.hogs, threads_)) finding.culprits = {*hog};
    finding.summary =
        fmt::format("{} of {} wake-ups of {} waited for a CPU, for up to {}, behind {}.", tally.late, wakeups,
                    describe(tally.victim.party()), format_duration(tally.longest),
                    finding.culprits.empty() ? "many unrelated threads" : describe(finding.culprits));
    const auto if_steady = [&](double limit) { return steady ? std::optional(limit) : std::nullopt; };
    finding.evidence = {
        {"longest_wait_ms", to_ms(tally.longest), to_ms(steady ? limit_for(tally.victim) : lone_wait_)},
        {"lost_ms", to_ms(tally.lost), if_steady(to_ms(min_lost_))},
        {"late_wakeups", static_cast<double>(tally.late), if_steady(min_late_)},
        {"late_share", late_share, if_steady(min_late_share_)},
        {"lost_share", lost_share, if_steady(min_lost_share_)}};
    report(std::move(finding));
  }

  model::Threads& threads_;
  model::Scheduler& scheduler_;
  analysis::WakeGraph& graph_;
  model::Quotas& quotas_;
  Nanos late_, realtime_late_;
  double min_late_, min_late_share_;
  Nanos min_lost_;
  double min_lost_share_;
  Nanos lone_wait_;
  bool sees_ticks_ = false;
  model::PerThread<Sleeper> sleepers_;
  model::PerCpu<std::vector<const Thread*>> unconfirmed_;
  Episodes<std::uint64_t, Tally> episodes_;
};

const Registration kPattern({
    .name = "scheduler-latency",
    .summary = "A thread that has been woken keeps waiting for a CPU",
    .story = "A thread that does a little work at a time needs the CPU at once when it wakes. Behind a "
             "thread that it "
             "cannot preempt, every timer fires late and every request waits, however little CPU time it "
             "asks for.",
    .rule =
        "Many of a thread's wake-ups wait long for a CPU that another thread has, and it waits far longer "
        "than it "
        "runs; or one wake-up waits very long. Time in which the CPU shows no life, as when a host stalls a "
        "virtual CPU, does not make a wake-up late. Names whoever had the CPU.",
    .advice = "Raise the victim's priority above the hog's (`chrt`, `renice`), let it run on another CPU, or "
              "make the hog "
              "work in shorter bursts. `patlab latency --kind sched` shows the distribution.",
    .signal = "lost_ms",
    .thresholds = {{"min_lost_ms", 200, "The waits of late wake-ups in all"},
                   {"late_ms", 3, "A wake-up that waits this long is late"},
                   {"realtime_late_ms", 1, "The same, for a real-time thread"},
                   {"min_late_wakeups", 5, "Late wake-ups, at most 300 ms apart"},
                   {"min_late_share", 0.05, "Their share of the thread's wake-ups meanwhile"},
                   {"min_lost_share", 0.15, "Their waits, as a share of wall-clock time"},
                   {"lone_wait_ms", 500, "Or: one wait of this length"}},
    .symptom_of = {"thread-swamping", "suboptimal-threading", "unfair-scheduling", "busy-waiting",
                   "compaction-overhead"},
    .make = make<SchedulerLatency>,
});

}  // namespace
}  // namespace patlab::detect
