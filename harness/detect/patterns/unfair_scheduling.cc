#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/cpu_census.h"
#include "detect/detector.h"
#include "detect/episodes.h"
#include "detect/hogs.h"

namespace patlab::detect {
namespace {

using analysis::Census;
using analysis::Crew;
using analysis::Demand;

constexpr Nanos kGap = 100 * kMillisecond;
constexpr double kAlwaysReady = 0.85;  // Of a window.
// Of a window. Among very many threads, one time slice more or less is a large ratio and no harm.
constexpr double kSmallestDeficit = 0.2;
constexpr int kMigrationsOverPeers = 4;

struct Starved {
  model::Thread victim;
  Party team;
  Nanos duration = 0, running = 0, peer_running = 0, fair = 0;
  int migrations = 0, peer_migrations = 0;
  Suspects in_its_place;
};

struct Stranded {
  Party team;
  Nanos duration = 0, waiting = 0, idle = 0, lost = 0;
  std::ptrdiff_t idle_cpu = 0;
  Suspects victims;
};

class UnfairScheduling final : public Detector {
 public:
  UnfairScheduling(model::Model& model, const Limits& limits)
      : threads_(model.use<model::Threads>()),
        census_(model.use<analysis::CpuCensus>()),
        max_ratio_(limits["max_peer_ratio"]),
        max_migrated_ratio_(limits["max_peer_ratio_if_migrated"]),
        min_idle_share_(limits["min_idle_share"]),
        min_duration_(limits.ms("min_duration_ms")),
        starved_(kGap, [this](Span span, const Starved& tally) { conclude(span, tally); }),
        stranded_(kGap, [this](Span span, const Stranded& tally) { conclude(span, tally); }) {
    census_.taken.connect([this](const Census& census) { inspect(census); });
    measure(0);
  }

  model::Coverage coverage() const override { return census_.coverage(); }

  void finish() override {
    starved_.close_all();
    stranded_.close_all();
    if (const auto reason = census_.doubt()) doubt(*reason);
  }

 private:
  void inspect(const Census& census) {
    starved_.sweep(census.span.begin);
    stranded_.sweep(census.span.begin);
    for (const Crew& team : census.teams) {
      if (team.members.size() < 2 || team.waiting == 0) continue;
      // Real-time threads are promised no fairness, and unequal nice values ask for unequal shares.
      std::map<int, Crew> by_priority;
      for (const Demand* member : team.members) {
        if (member->thread.realtime()) continue;
        by_priority.try_emplace(member->thread.priority, Crew{team.id}).first->second.add(*member);
      }
      for (const auto& [priority, peers] : by_priority) {
        if (peers.members.size() < 2) continue;
        look_for_starved(census, peers);
        look_for_stranded(census, peers);
      }
    }
  }

  void look_for_starved(const Census& census, const Crew& peers) {
    const Nanos window = census.span.length();
    const Demand& best = **std::ranges::max_element(peers.members, {}, &Demand::running);
    for (const Demand* victim : peers.members) {
      if (ratio(victim->total(), window) < kAlwaysReady ||
          ratio(best.running - victim->running, window) < kSmallestDeficit)
        continue;
      const bool singled_out =
          victim->migrations >= 2 && victim->migrations >= kMigrationsOverPeers * best.migrations;
      if (ratio(victim->running, best.running) > (singled_out ? max_migrated_ratio_ : max_ratio_)) continue;
      Starved& tally = starved_.extend(victim->thread.serial, census.span);
      tally.victim = victim->thread;
      tally.team = census_.party_of(peers);
      tally.duration += window;
      tally.running += victim->running;
      tally.peer_running += best.running;
      tally.fair += peers.running / static_cast<Nanos>(peers.members.size());
      tally.migrations += victim->migrations;
      tally.peer_migrations += best.migrations;
      note_who_ran(census, *victim, tally.in_its_place);
    }
  }

  static void note_who_ran(const Census& census, const Demand& victim, Suspects& suspects) {
    const int cpu = std::ranges::max(victim.stays, {}, &Demand::Stay::waiting).cpu;
    for (const Demand& other : census.busy) {
      const auto stay = std::ranges::find(other.stays, cpu, &Demand::Stay::cpu);
      if (&other != &victim && stay != other.stays.end()) suspects.add(&other.thread, stay->running);
    }
  }

  void look_for_stranded(const Census& census, const Crew& peers) {
    // If both shares are well above a half, the queueing and the idling were at the same time.
    const int idle_cpus = census.cpus_idle_for(min_idle_share_);
    if (idle_cpus == 0 || ratio(peers.waiting, census.span.length()) < min_idle_share_) return;
    if (census.share_behind(peers.members, peers.members) < 0.6) return;
    Stranded& tally = stranded_.extend(peers.id, census.span);
    const auto idlest = std::ranges::max_element(census.idle);
    tally.team = census_.party_of(peers);
    tally.duration += census.span.length();
    tally.waiting += peers.waiting;
    tally.idle += *idlest;
    tally.idle_cpu = idlest - census.idle.begin();
    tally.lost += std::min(peers.waiting, *idlest * idle_cpus);
    for (const Demand* peer : peers.members) tally.victims.add(&peer->thread, peer->waiting);
  }

  void conclude(Span span, const Starved& tally) {
    const Party hog = hog_among(tally.in_its_place, threads_).value_or(tally.team);
    // Behind another program's crowd the thread is swamped, whatever its peers get elsewhere.
    if (hog != tally.team && std::ssize(tally.in_its_place.worst()) >= Census::kSmallestCrowd) return;
    measure(to_ms(tally.duration));
    if (tally.duration < min_duration_) return;
    const double peer_ratio = ratio(tally.running, tally.peer_running);
    // Peers that crowd each other on one CPU are one cause, not one each.
    const bool own = std::ranges::any_of(tally.in_its_place.ranked(), [&](const Suspects::Entry& other) {
      return other.thread.tid == hog.tid && other.thread.priority == tally.victim.priority &&
             (other.thread.process() == tally.team.pid || other.thread.parent == tally.team.pid);
    });
    report(
        {.span = span,
         .culprits = {own ? tally.team : hog},
         .victims = {tally.victim.party()},
         .lost = std::max<Nanos>(0, tally.fair - tally.running),
         .summary = fmt::format(
             "{} was always ready, but got {:.0f}% of the CPU time of an equal thread. It was "
             "migrated {} times, against {}.",
             describe(tally.victim.party()), 100 * peer_ratio, tally.migrations, tally.peer_migrations),
         .evidence = {{"peer_ratio", peer_ratio, peer_ratio <= max_ratio_ ? max_ratio_ : max_migrated_ratio_},
                      {"migrations", static_cast<double>(tally.migrations)},
                      {"peer_migrations", static_cast<double>(tally.peer_migrations)},
                      {"duration_ms", to_ms(tally.duration), to_ms(min_duration_)}}});
  }

  void conclude(Span span, const Stranded& tally) {
    measure(to_ms(tally.duration));
    if (tally.duration < min_duration_) return;
    report({.span = span,
            .culprits = {tally.team},
            .victims = tally.victims.worst(),
            .lost = tally.lost,
            .summary =
                fmt::format("Equal threads of {} queued behind each other for {} while CPU {} stood idle.",
                            describe(tally.team), format_duration(tally.waiting), tally.idle_cpu),
            .evidence = {{"idle_share", ratio(tally.idle, tally.duration), min_idle_share_},
                         {"queue_length", ratio(tally.waiting, tally.duration), min_idle_share_},
                         {"duration_ms", to_ms(tally.duration), to_ms(min_duration_)}}});
  }

  model::Threads& threads_;
  analysis::CpuCensus& census_;
  double max_ratio_, max_migrated_ratio_, min_idle_share_;
  Nanos min_duration_;
  Episodes<std::uint64_t, Starved> starved_;
  Episodes<Crew::Id, Stranded> stranded_;
};

const Registration kPattern({
    .name = "unfair-scheduling",
    .summary = "One of several equal threads is starved, or they queue beside an idle CPU",
    .story = "Each CPU is fair only to its own queue. A thread that keeps landing on a crowded CPU falls "
             "behind its equals, and work that ends when the last thread does ends late. Threads that are "
             "held on one CPU wait while another has nothing to do.",
    .rule = "Among the threads of one program that have the same priority, one that is always ready gets a "
            "small part of the CPU time of the best served; names it and whoever ran in its place. Or such "
            "threads queue behind each other while a CPU is idle; names their process.",
    .advice = "Look for whatever places the threads: `taskset -ap PID`, the cgroup's cpuset.cpus, isolcpus, "
              "or a daemon that moves them. Widen the set, or give each thread a CPU of its own.",
    .signal = "unfair_ms",
    .thresholds = {{"min_duration_ms", 500, "How long it goes on"},
                   {"max_peer_ratio", 0.4, "A starved thread's CPU time over its best served peer's"},
                   {"max_peer_ratio_if_migrated", 0.65,
                    "The same, for a thread that is migrated far more than that peer"},
                   {"min_idle_share", 0.7,
                    "Share of the time for which a CPU idles, and for which a thread queues beside it"}},
    .make = make<UnfairScheduling>,
});

}  // namespace
}  // namespace patlab::detect
