#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <limits>

#include "analysis/critical_path.h"
#include "detect/detector.h"
#include "detect/episodes.h"
#include "detect/hogs.h"
#include "model/priority.h"

namespace patlab::detect {
namespace {

using analysis::Step;
using model::priority_text;
using model::Thread;

constexpr Nanos kGap = kSecond;

struct Tally {
  Thread waiter;
  std::int64_t waits = 0;
  Nanos waiting = 0, inverted = 0, longest = 0;
  Suspects holders, preempters;
};

class PriorityInversion final : public Detector {
 public:
  PriorityInversion(model::Model& model, const Limits& limits)
      : threads_(model.use<model::Threads>()),
        graph_(model.use<analysis::WakeGraph>()),
        min_wait_(limits.ms("min_wait_ms")),
        min_share_(limits["min_inverted_share"]),
        min_lost_(limits.ms("min_lost_ms")),
        episodes_(kGap, [this](Span span, const Tally& tally) { conclude(span, tally); }) {
    auto& scheduler = model.use<model::Scheduler>();
    scheduler.waited.connect([this](const model::Stretch& wait) {
      if (wait.thread.priority > Thread::kNicePriority) niced_waited_until_ = wait.span.end;
    });
    scheduler.slept.connect([this](const model::Stretch& sleep) {
      if (sleep.span.length() >= min_wait_ && sleep.cause.thread != nullptr) inspect(sleep);
    });
    threads_.forked.connect([this](const model::Fork& fork) { new_ids_.insert(fork.child.tid); });
    measure(0);
  }

  model::Coverage coverage() const override { return graph_.coverage(); }
  void finish() override { episodes_.close_all(); }

 private:
  // A kernel thread or a daemon that sleeps until a stranger acts is waiting for work, which nobody holds up.
  bool may_depend_on(const model::Stretch& sleep, const Thread& other) const {
    const Thread& waiter = sleep.thread;
    if (sleep.departure == model::Departure::kUninterruptible) return true;
    // Where the trace does not tell kernel threads, the top priority gives away those that migrate others.
    if (waiter.kernel || (waiter.pid == 0 && waiter.priority == 0)) return false;
    if (other.pid != 0 && (waiter.pid == other.pid || waiter.parent == other.pid)) return true;
    if (new_ids_.contains(waiter.process()) != new_ids_.contains(other.process())) return false;
    return new_ids_.contains(waiter.process()) || waiter.pid == 0 || other.pid == 0;
  }

  // Calls visit(holder's step, preempter's step) for each moment at which the waiter's path was held up by a
  // thread less urgent than the waiter.
  void walk_inversions(const model::Stretch& sleep, auto visit) const {
    const Thread& waiter = sleep.thread;
    analysis::walk_critical_path(graph_, waiter, sleep.span, [&](const Step& holder) {
      if (holder.depth == 0 || holder.priority <= waiter.priority || !may_depend_on(sleep, holder.thread))
        return;
      analysis::walk_preempters(graph_, holder, [&](const Step& preempter) {
        // Equals taking turns are ordinary life, unless a real-time thread waits for them.
        const bool outranks = preempter.priority < holder.priority ||
                              (preempter.priority == holder.priority && waiter.realtime());
        if (outranks && preempter.priority > waiter.priority) visit(holder, preempter);
      });
    });
  }

  void inspect(const model::Stretch& sleep) {
    const Thread& waiter = sleep.thread;
    if (waiter.priority >= Thread::kNicePriority && niced_waited_until_ < sleep.span.begin) return;
    if (!may_depend_on(sleep, *sleep.cause.thread)) return;

    Nanos inverted = 0;
    walk_inversions(sleep, [&](const Step&, const Step& preempter) { inverted += preempter.span.length(); });
    if (ratio(inverted, sleep.span.length()) < min_share_) return;

    episodes_.sweep(sleep.span.begin);
    Tally& tally = episodes_.extend(waiter.serial, sleep.span);
    tally.waiter = waiter;
    ++tally.waits;
    tally.waiting += sleep.span.length();
    tally.inverted += inverted;
    tally.longest = std::max(tally.longest, sleep.span.length());
    walk_inversions(sleep, [&](const Step& holder, const Step& preempter) {
      tally.holders.add(&holder.thread, preempter.span.length());
      tally.preempters.add(&preempter.thread, preempter.span.length());
    });
  }

  void conclude(Span span, const Tally& tally) {
    measure(to_ms(tally.inverted));
    if (tally.inverted < min_lost_ || tally.inverted == 0) return;
    const Thread holder = tally.holders.ranked().front().thread;
    const Thread preempter = tally.preempters.ranked().front().thread;
    const Party hog = hog_among(tally.preempters, threads_).value_or(preempter.party());
    Finding finding{.span = span,
                    .culprits = {holder.party()},
                    .victims = {tally.waiter.party()},
                    .lost = tally.inverted};
    // Their process or parent may be the holder's and the waiter's too, so a few are better named one by one.
    constexpr std::size_t kMostNamed = 4;
    const std::vector<Party> preempters = tally.preempters.worst();
    for (const Party& party : preempters.size() <= kMostNamed ? preempters : std::vector{hog}) {
      if (party != holder.party()) finding.culprits.push_back(party);
    }
    finding.summary = fmt::format(
        "{} ({}) waited {} for {} ({}), which {} ({}) kept off the CPU.", describe(tally.waiter.party()),
        priority_text(tally.waiter.priority), format_duration(tally.waiting), describe(holder.party()),
        priority_text(holder.priority), describe(preempter.party()), priority_text(preempter.priority));
    finding.evidence = {{"inverted_ms", to_ms(tally.inverted), to_ms(min_lost_)},
                        {"inverted_share", ratio(tally.inverted, tally.waiting), min_share_},
                        {"longest_wait_ms", to_ms(tally.longest), to_ms(min_wait_)},
                        {"waits", static_cast<double>(tally.waits)}};
    report(std::move(finding));
  }

  model::Threads& threads_;
  analysis::WakeGraph& graph_;
  Nanos min_wait_;
  double min_share_;
  Nanos min_lost_;
  Episodes<std::uint64_t, Tally> episodes_;
  absl::flat_hash_set<std::int32_t> new_ids_;  // Given out within the trace.
  // An ordinary thread can only be inverted by niced ones, so most sleeps need no walk.
  Nanos niced_waited_until_ = std::numeric_limits<Nanos>::min();
};

const Registration kPattern({
    .name = "priority-inversion",
    .summary = "An urgent thread waits for a lowly one that a middling one keeps off the CPU",
    .story = "A high-priority thread needs a lock that a low-priority thread holds. A thread of medium "
             "priority takes the CPU from the holder, and so, for as long as it likes, outranks the most "
             "urgent of the three.",
    .rule = "Follows each sleep back along its critical path: to the thread that ended it, and on through "
            "whatever that thread waited for. Most of the sleep is time in which a less urgent thread on "
            "that path was ready, while a thread less urgent than the sleeper had its CPU. A sleep that an "
            "unrelated process ends is taken for a wait for work. Names the holder and the preempter, and "
            "the sleeper as victim.",
    .advice =
        "Give the mutex priority inheritance (pthread_mutexattr_setprotocol with PTHREAD_PRIO_INHERIT), run "
        "the holder at the waiter's priority, or stop sharing the lock between them.",
    .signal = "inverted_ms",
    .thresholds = {{"min_lost_ms", 50,
                    "Time for which the holder is kept off the CPU, over sleeps at most a second apart"},
                   {"min_wait_ms", 1, "The shortest sleep that is followed"},
                   {"min_inverted_share", 0.6, "Share of a sleep for which the holder is kept off the CPU"}},
    .causes = {"lock-bottleneck", "scheduler-latency"},
    .make = make<PriorityInversion>,
});

}  // namespace
}  // namespace patlab::detect
