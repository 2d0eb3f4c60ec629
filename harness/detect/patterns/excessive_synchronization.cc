#include <fmt/core.h>

#include <array>

#include "detect/detector.h"
#include "detect/lock_episodes.h"
#include "model/allocations.h"
#include "model/locks.h"
#include "model/symbols.h"

namespace patlab::detect {
namespace {

// Waits for an outer lock.
struct OuterCost : LockCost {
  Nanos disjoint = 0;  // For a holder that worked under other inner locks than the waiter did.

  void merge(const OuterCost& other) {
    LockCost::merge(other);
    disjoint += other.disjoint;
  }
  double avoidable() const { return ratio(disjoint, time); }
};

// One thread's latest operations, while nearly all are on one private lock.
struct Streak {
  static constexpr int kLength = 256;

  model::LockId lock;
  std::array<std::uint64_t, 2> sites{};
  Span span;
  int holds = 0;
  int others = 0;
  Nanos fastest = 0;  // From one of the lock's events to the next.

  bool take(const model::LockHold& hold) {
    if (hold.lock.id != lock || hold.lock.shared) return false;
    if (sites[0] == sites[1]) sites[1] = hold.site;
    if (hold.site != sites[0] && hold.site != sites[1]) return false;
    fastest = std::min({fastest, hold.span.length(), hold.span.begin - span.end});
    span.end = hold.span.end;
    ++holds;
    return true;
  }
  // The rest of the thread's locking and allocating may add a quarter.
  bool broken() const { return holds == 0 || others > kLength / 4; }
};

class ExcessiveSynchronization final : public Detector {
 public:
  ExcessiveSynchronization(model::Model& model, const Limits& limits)
      : locks_(model.use<model::Locks>()),
        symbols_(model.use<model::Symbols>()),
        min_share_(limits["min_cost_share"]),
        min_time_(limits.ms("min_cost_ms")),
        min_avoidable_(limits["min_avoidable_share"]),
        min_nested_(limits["min_nested_share"]),
        outer_(model,
               {[this](const OuterCost& window) { return is_costly(window); },
                [this](const OuterCost& episode) { return is_harmful(episode, episode.avoidable()); }}),
        needless_(model, {[this](const LockCost& window) { return is_costly(window); },
                          [this](const LockCost& episode) { return is_harmful(episode, 1); }}) {
    locks_.held.connect([this](const model::LockHold& hold) {
      if (hold.waited > 0 || hold.waiters > 0) follow_queue(hold);
      follow_streak(hold);
    });
    locks_.shared.connect([this](const model::Lock& lock) { needless_.acquit(lock.id); });
    locks_.retired.connect([this](const model::Lock& lock) { awaited_.erase(lock.id); });
    // An allocator's own lock is taken once for each block, and is not what the thread is busy with.
    auto& allocations = model.use<model::Allocations>();
    const auto on_heap = [this](const model::HeapChange& change) { ++streaks_[change.thread].others; };
    allocations.allocated.connect(on_heap);
    allocations.freed.connect(on_heap);
    allocations_ = if_present(allocations.coverage());
    model.losses.connect([this](const trace::Loss& loss) {
      if (!locks_.coverage().affected_by(loss)) return;
      awaited_.clear();
      events_lost_ = true;
    });
    measure(0);
  }

  model::Coverage coverage() const override { return locks_.coverage() & allocations_ & symbols_.coverage(); }

  void finish() override {
    for (const auto& [lock, cost] : outer_.finish()) report_outer(cost);
    // Another thread's use of the lock may be among the lost events.
    if (events_lost_) return;
    for (const auto& [lock, cost] : needless_.finish()) report_needless(cost);
  }

 private:
  bool is_costly(const LockCost& window) const { return window.share() >= min_share_; }

  bool is_harmful(const LockCost& episode, double avoidable) {
    if (episode.time < min_time_) return false;
    measure(avoidable);
    return avoidable >= min_avoidable_;
  }

  // A hold whose time is mostly its own guards more than the inner locks do.
  std::uint64_t inner_locks_of(const model::LockHold& hold) const {
    return ratio(hold.inner_time, hold.span.length()) >= min_nested_ ? hold.inner_locks : 0;
  }

  void follow_queue(const model::LockHold& hold) {
    const std::uint64_t own = inner_locks_of(hold);
    const auto before = awaited_.find(hold.lock.id);
    if (hold.waited > 0 && (hold.inner_locks != 0 || before != awaited_.end())) {
      OuterCost& cost = outer_[hold.lock.id];
      cost.add(hold.thread, hold.wait(), hold.waited, hold.site);
      if (own != 0 && before != awaited_.end() && (own & before->second) == 0) cost.disjoint += hold.waited;
    }
    if (own != 0 && hold.waiters > 0) {
      awaited_[hold.lock.id] = own;
    } else if (before != awaited_.end()) {
      awaited_.erase(before);
    }
  }

  void follow_streak(const model::LockHold& hold) {
    // No lock operation is slower than this, even traced and emulated: the rest is the program's own work.
    constexpr Nanos kSlowestOperation = 5 * kMicrosecond;
    Streak& streak = streaks_[hold.thread];
    if (streak.broken()) {
      if (hold.lock.shared) return;
      streak = {hold.lock.id, {hold.site, hold.site}, hold.span, 1, 0, kSlowestOperation};
    } else if (!streak.take(hold)) {
      ++streak.others;
    } else if (streak.holds == Streak::kLength) {
      needless_[streak.lock].add(hold.thread, streak.span, 2 * streak.fastest * streak.holds,
                                 streak.sites[0]);
      streak = {};
    }
  }

  Finding tell(const LockCost& cost) const {
    Finding finding = cost.finding(symbols_);
    finding.evidence = {{"cost_share", cost.share(), min_share_},
                        {"cost_ms", to_ms(cost.time), to_ms(min_time_)}};
    return finding;
  }

  void report_outer(const OuterCost& cost) {
    Finding finding = tell(cost);
    finding.summary = fmt::format(
        "Threads waited {} for an outer lock whose holder was working under other inner locks than theirs: "
        "{:.0f}% of all waiting for it.",
        format_duration(cost.disjoint), 100 * cost.avoidable());
    finding.lost = cost.disjoint;
    finding.evidence.push_back({"avoidable_share", cost.avoidable(), min_avoidable_});
    finding.advice =
        "If the inner locks guard all the shared data, remove the outer lock. If it guards a lookup, release "
        "it once the inner lock is held, or make it a read-write lock.";
    report(std::move(finding));
  }

  void report_needless(const LockCost& cost) {
    Finding finding = tell(cost);
    const double rate = ratio(cost.count * Streak::kLength, cost.active) * kSecond;
    finding.summary = fmt::format(
        "One thread took a lock {:.0f} times a second that no other thread ever asked for. As traced, that "
        "was {:.0f}% of its time.",
        rate, 100 * cost.share());
    finding.evidence.push_back({"acquisitions_per_s", rate});
    finding.advice =
        "Check that no other thread can reach the data, then remove the lock, or take it once around the "
        "loop. Tracing inflates the cost of a lock operation, so measure the gain without it.";
    report(std::move(finding));
  }

  model::Locks& locks_;
  model::Symbols& symbols_;
  model::Coverage allocations_;
  double min_share_;
  Nanos min_time_;
  double min_avoidable_, min_nested_;
  LockEpisodes<OuterCost> outer_;
  LockEpisodes<> needless_;
  std::map<model::LockId, std::uint64_t>
      awaited_;  // The inner locks of the last hold, if others wait for it.
  model::PerThread<Streak> streaks_;
  bool events_lost_ = false;
};

const Registration kPattern({
    .name = "excessive-synchronization",
    .summary = "A lock protects what needs no protection",
    .story =
        "One lock around a structure whose parts have locks of their own makes threads queue although they "
        "touch different parts. A lock that only one thread ever takes excludes nobody, and still costs two "
        "operations each time.",
    .rule =
        "Outer lock: sums the waits in which the waiter and the holder before it then worked under inner "
        "locks that have none in common. Needless lock: finds a thread that does little but take, from one "
        "or two call sites, a lock that no other thread asks for in the whole trace. It names that lock.",
    .advice = "Check what the lock guards, then remove it or narrow it.",
    .signal = "avoidable_share",
    .thresholds = {{"min_avoidable_share", 0.5,
                    "Part of the lock's cost that is for disjoint work; 1 if it is never shared"},
                   {"min_cost_share", 0.08, "Part of one thread's time that the lock costs"},
                   {"min_cost_ms", 50, "Time that the lock costs in one episode"},

                   {"min_nested_share", 0.2, "Part of an outer hold that lies within inner holds"}},
    .causes = {"lock-bottleneck"},
    .make = make<ExcessiveSynchronization>,
});

}  // namespace
}  // namespace patlab::detect
