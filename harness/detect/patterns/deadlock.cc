#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "detect/detector.h"
#include "model/locks.h"
#include "model/scheduler.h"
#include "model/symbols.h"

namespace patlab::detect {
namespace {

using model::Waiter;

// Who waits for whom. Threads that wait for nothing are left out, since they can still release their locks.
class WaitGraph {
 public:
  struct Edge {
    std::size_t holder;
    Nanos held_since;
  };
  // A waiter, and since when the next one in the cycle has had the lock that it wants.
  struct Link {
    std::size_t waiter;
    Nanos held_since;
  };
  using Cycle = std::vector<Link>;

  explicit WaitGraph(std::span<const Waiter> waiters) : holders_(waiters.size()), behind_(waiters.size()) {
    absl::flat_hash_map<model::LockId, std::vector<std::size_t>> queues;
    for (std::size_t i = 0; i < waiters.size(); ++i) queues[waiters[i].wants.lock].push_back(i);
    for (std::size_t holder = 0; holder < waiters.size(); ++holder) {
      for (const Waiter::Claim& hold : waiters[holder].holds) {
        for (const std::size_t waiter : queues[hold.lock]) {
          if (hold.reading && waiters[waiter].wants.reading) continue;
          holders_[waiter].push_back({holder, hold.since});
          behind_[holder].push_back(waiter);
        }
      }
    }
  }

  // By a depth-first search. No two share a thread.
  std::vector<Cycle> cycles() const {
    std::vector<Cycle> found;
    std::vector<std::size_t> edges_tried(holders_.size());
    std::vector<bool> on_path(holders_.size());
    for (std::size_t start = 0; start < holders_.size(); ++start) {
      for (Cycle path{{start, 0}}; !path.empty();) {
        const std::size_t waiter = path.back().waiter;
        on_path[waiter] = edges_tried[waiter] < holders_[waiter].size();
        if (!on_path[waiter]) {
          path.pop_back();
          continue;
        }
        const Edge& edge = holders_[waiter][edges_tried[waiter]++];
        path.back().held_since = edge.held_since;
        if (!on_path[edge.holder]) {
          path.push_back({edge.holder, 0});
          continue;
        }
        found.emplace_back(std::ranges::find(path, edge.holder, &Link::waiter), path.end());
        for (const Link& link : found.back()) edges_tried[link.waiter] = holders_[link.waiter].size();
      }
    }
    return found;
  }

  // The cycle's members, and then all who wait for them, directly or not.
  std::vector<std::size_t> stuck_with(const Cycle& cycle) const {
    std::vector<std::size_t> stuck;
    std::vector<bool> listed(holders_.size());
    const auto add = [&](std::size_t waiter) {
      if (!listed[waiter]) stuck.push_back(waiter);
      listed[waiter] = true;
    };
    for (const Link& link : cycle) add(link.waiter);
    for (std::size_t done = 0; done < stuck.size();) std::ranges::for_each(behind_[stuck[done++]], add);
    return stuck;
  }

 private:
  std::vector<std::vector<Edge>> holders_;
  std::vector<std::vector<std::size_t>> behind_;
};

// A cycle over one set of holds. It outlives a time-out if the thread keeps its own lock and asks again.
struct Knot {
  struct Member {
    model::Thread thread;
    model::LockId wants;
    std::uint64_t site;
    Nanos held_since;
  };

  std::vector<Member> members;  // Each waits for the next, and the last for the first.
  std::vector<Party> victims;
  Span span;
  Nanos stuck = 0;
  bool lasting = false;

  bool has_holds_of(const Knot& other) const {
    const auto hold = [](const Member& member) { return std::pair(member.wants, member.held_since); };
    return std::ranges::equal(members, other.members, {}, hold, hold);
  }
};

class Deadlock final : public Detector {
 public:
  Deadlock(model::Model& model, const Limits& limits)
      : locks_(model.use<model::Locks>()),
        symbols_(model.use<model::Symbols>()),
        exits_(if_present(model.use<model::Scheduler>().coverage())),
        min_stuck_(limits.ms("min_stuck_ms")) {
    locks_.stood_still.connect([this](const model::Standstill& still) {
      const WaitGraph graph(still.waiters);
      for (const WaitGraph::Cycle& cycle : graph.cycles()) on_cycle(still, graph, cycle);
    });
    locks_.retired.connect([this](const model::Lock& lock) {
      if (const auto entry = knots_.extract(lock.id)) judge(entry.mapped());
    });
    measure(0);
  }

  model::Coverage coverage() const override { return locks_.coverage() & symbols_.coverage() & exits_; }

  void finish() override {
    for (const auto& [lock, knot] : knots_) judge(knot);
  }

 private:
  static constexpr std::size_t kMostVictims = 64, kMostTold = 4;

  void on_cycle(const model::Standstill& still, const WaitGraph& graph, WaitGraph::Cycle cycle) {
    const auto wanted = [&](const WaitGraph::Link& link) { return still.waiters[link.waiter].wants.lock; };
    std::ranges::rotate(cycle, std::ranges::min_element(cycle, {}, wanted));
    Knot seen{.span = {INT64_MIN, INT64_MAX}};
    for (const auto& [index, held_since] : cycle) {
      const Waiter& waiter = still.waiters[index];
      seen.members.push_back({*waiter.thread, waiter.wants.lock, waiter.site, held_since});
      seen.span = {std::max({seen.span.begin, waiter.wants.since, held_since}),
                   std::min(seen.span.end, waiter.until)};
    }
    if (seen.span.length() < 0) return;

    Knot& knot = knots_[seen.members.front().wants];
    if (!knot.has_holds_of(seen)) {
      judge(knot);
      knot = {.members = std::move(seen.members), .span = {seen.span.begin, seen.span.begin}};
    }
    knot.stuck += overlap(seen.span, {knot.span.end, seen.span.end});
    knot.span = hull(knot.span, seen.span);
    knot.lasting = still.last;
    for (const std::size_t index : graph.stuck_with(cycle)) {
      if (knot.victims.size() == kMostVictims) break;
      const Party victim = still.waiters[index].thread->party();
      if (std::ranges::count(knot.victims, victim.tid, &Party::tid) == 0) knot.victims.push_back(victim);
    }
  }

  void judge(const Knot& knot) {
    if (knot.members.empty()) return;
    measure(to_ms(knot.stuck));
    if (knot.stuck >= min_stuck_) {
      report(tell(knot));
    } else if (knot.lasting) {
      doubt(fmt::format("a cycle of lock waits had stood for only {} when its process or the trace ended",
                        format_duration(knot.stuck)));
    }
  }

  Finding tell(const Knot& knot) const {
    const std::size_t size = knot.members.size();
    const Knot::Member& first = knot.members.front();
    Finding finding{.span = knot.span,
                    .victims = knot.victims,
                    .lost = knot.stuck,
                    .evidence = {{"stuck_ms", to_ms(knot.stuck), to_ms(min_stuck_)},
                                 {"threads_in_cycle", static_cast<double>(size)}},
                    .function = model::function_at(symbols_, first.wants.pid, first.site, knot.span.begin)};
    for (const Knot::Member& member : knot.members)
      finding.culprits.push_back(model::lock_party(symbols_, member.wants, member.site, knot.span.begin));
    for (const Knot::Member& member : knot.members) finding.culprits.push_back(member.thread.party());

    finding.summary = fmt::format("For {}{}, {}", format_duration(knot.stuck),
                                  knot.lasting ? ", until its process or the trace ended" : "",
                                  describe(first.thread.party()));
    for (std::size_t i = 0; i < std::min(size, kMostTold); ++i) {
      finding.summary +=
          fmt::format("{} waited for {}, held by {}", i == 0 ? "" : ", which",
                      describe(lock_party({}, knot.members[i].wants.address)),
                      size == 1 ? "itself" : describe(knot.members[(i + 1) % size].thread.party()));
    }
    if (size > kMostTold) finding.summary += fmt::format(", and so on round {} threads", size);
    finding.summary += '.';
    if (size == 1) {
      finding.advice =
          "Release the lock before calling code that takes it, or give that code a variant that expects it "
          "held. PTHREAD_MUTEX_ERRORCHECK turns the hang into an error.";
    }
    return finding;
  }

  model::Locks& locks_;
  model::Symbols& symbols_;
  model::Coverage exits_;  // They end the cycle of a process that is killed.
  Nanos min_stuck_;
  std::map<model::LockId, Knot> knots_;  // The latest, by its lowest lock.
};

const Registration kPattern({
    .name = "deadlock",
    .summary = "Threads wait in a cycle for each other's locks",
    .story =
        "Each thread holds one lock and waits for the next thread's, so none can go on, nor can anybody who "
        "needs one of those locks. It takes orders that disagree and an unlucky moment, and it ends only "
        "with "
        "a time-out or a kill.",
    .rule =
        "When a wait ends without its lock, or the trace ends, follows each waiter to the holders of its "
        "lock. "
        "A cycle of any length counts for as long as all its waits and holds stood together. It names the "
        "cycle's locks and threads, and as victims also those who queued behind them.",
    .advice =
        "Take these locks in one order everywhere, or together with std::scoped_lock. Where no order is "
        "possible, try the second lock, and release the first if that fails.",
    .signal = "stuck_ms",
    .thresholds = {{"min_stuck_ms", 500,
                    "How long a cycle stands; one that a time-out ends sooner is a back-off"}},
    .causes = {"lock-bottleneck", "busy-waiting"},
    .make = make<Deadlock>,
});

}  // namespace
}  // namespace patlab::detect
