#include <fmt/core.h>

#include "analysis/backlogs.h"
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
constexpr double kSaturated = 0.8;  // Of a window, spent running.
constexpr double kSpare = 0.6;      // Of a window, spent idle.
constexpr std::int64_t kFewestRequests = 10;

struct Tally {
  Party process;
  std::size_t threads = 0;
  int cpus = 0;  // That too many threads shared, or that too few left idle.
  Nanos duration = 0;
  Nanos running = 0, waiting = 0;
  std::int64_t requests = 0;
  Suspects victims;
};

class SuboptimalThreading final : public Detector {
 public:
  SuboptimalThreading(model::Model& model, const Limits& limits)
      : census_(model.use<analysis::CpuCensus>()),
        backlogs_(model.use<analysis::Backlogs>()),
        min_queue_(limits["min_waiting_per_running"]),
        min_threads_(limits["min_threads"]),
        min_backlog_(limits["min_backlog"]),
        min_duration_(limits.ms("min_duration_ms")),
        too_many_(kGap, [this](Span span, const Tally& tally) { conclude_too_many(span, tally); }),
        too_few_(kGap, [this](Span span, const Tally& tally) { conclude_too_few(span, tally); }) {
    census_.taken.connect([this](const Census& census) {
      too_many_.sweep(census.span.begin);
      too_few_.sweep(census.span.begin);
      for (const Crew& team : census.teams) {
        look_for_too_many(census, team);
        look_for_too_few(census, team);
      }
    });
    measure(0);
  }

  model::Coverage coverage() const override { return census_.coverage(); }

  void finish() override {
    too_many_.close_all();
    too_few_.close_all();
    if (const auto reason = census_.doubt()) doubt(*reason);
  }

 private:
  Tally& extend(Episodes<Crew::Id, Tally>& episodes, const Census& census, const Crew& crew, int cpus) {
    Tally& tally = episodes.extend(crew.id, census.span);
    const bool lone_child = crew.id.children && crew.members.size() == 1;
    tally.process = lone_child ? census_.party_of(Crew{{}, {crew.members.front()}}) : census_.party_of(crew);
    tally.threads = std::max(tally.threads, crew.members.size());
    tally.cpus = std::max(tally.cpus, cpus);
    tally.duration += census.span.length();
    tally.running += crew.running;
    return tally;
  }

  void look_for_too_many(const Census& census, const Crew& team) {
    // On average, since a thread that only wakes now and then also spends a while in a long queue.
    if (ratio(team.running + team.waiting, census.span.length()) < min_threads_ - 0.5) return;
    // Waiting that an idle CPU could have taken is a fault of placement, and waiting behind strangers is
    // theirs.
    const Nanos spare = census.cpus_idle_for(kSpare) * census.span.length();
    if (ratio(team.waiting - spare, team.running) < min_queue_ || team.running * 2 < census.span.length())
      return;
    if (census.share_behind(team.members, team.members) < 0.6) return;
    Tally& tally = extend(too_many_, census, team, Census::cpus_used_by(team));
    tally.waiting += team.waiting;
    for (const Demand* member : team.members) tally.victims.add(&member->thread, member->waiting);
  }

  void look_for_too_few(const Census& census, const Crew& team) {
    const int idle = census.cpus_idle_for(kSpare);
    if (idle == 0) return;
    Crew workers{team.id};
    Nanos waiting = 0;
    for (const Demand* member : team.members) {
      if (ratio(member->running, census.span.length()) < kSaturated) continue;
      const analysis::Backlog* backlog = backlogs_.of(member->thread);
      if (backlog == nullptr) continue;
      workers.add(*member);
      waiting += backlog->waiting;
    }
    // Any worker has one client waiting: the one that it serves.
    if (workers.members.empty() || waiting <= workers.running * 3 / 2) return;
    Tally& tally = extend(too_few_, census, workers, idle);
    tally.waiting += waiting;
    for (const Demand* worker : workers.members) {
      for (const auto& [client, wait] : backlogs_.of(worker->thread)->clients)
        tally.victims.add(&client, wait);
      tally.requests += backlogs_.of(worker->thread)->requests;
    }
  }

  void conclude_too_many(Span span, const Tally& tally) {
    if (tally.duration < min_duration_) return;
    const double wait_share = ratio(tally.waiting, tally.waiting + tally.running);
    measure(ratio(tally.waiting, tally.running));
    report({.span = span,
            .culprits = {tally.process},
            .victims = {tally.process},
            .lost = tally.waiting / static_cast<Nanos>(tally.threads),
            .summary = fmt::format(
                "{} kept {} threads busy on {} CPU{}, and they waited behind each other {:.0f}% of the time.",
                describe(tally.process), tally.threads, tally.cpus, tally.cpus == 1 ? "" : "s",
                100 * wait_share),
            .evidence = {{"waiting_per_running", ratio(tally.waiting, tally.running), min_queue_},
                         {"wait_share", wait_share},
                         {"threads", static_cast<double>(tally.threads), min_threads_},
                         {"cpus", static_cast<double>(tally.cpus)},
                         {"duration_ms", to_ms(tally.duration), to_ms(min_duration_)}},
            .advice =
                "Size the pool by the CPUs that the process may use (`nproc`, or its cgroup's cpu.max), and "
                "queue the work instead of the threads. Each job then ends sooner, and keeps its cache."});
  }

  void conclude_too_few(Span span, const Tally& tally) {
    if (tally.duration < min_duration_ || tally.requests < kFewestRequests) return;
    const double backlog = ratio(tally.waiting, tally.running);
    if (backlog < min_backlog_) return;
    measure(backlog);
    report(
        {.span = span,
         .culprits = {tally.process},
         .victims = tally.victims.worst(),
         .lost = tally.waiting - tally.running,
         .summary = fmt::format("{} had {} worker{} running flat out, with {:.1f} clients waiting for each, "
                                "while {} CPU{} stood idle.",
                                describe(tally.process), tally.threads, tally.threads == 1 ? "" : "s",
                                backlog, tally.cpus, tally.cpus == 1 ? "" : "s"),
         .evidence = {{"backlog", backlog, min_backlog_},
                      {"threads", static_cast<double>(tally.threads)},
                      {"idle_cpus", static_cast<double>(tally.cpus)},
                      {"duration_ms", to_ms(tally.duration), to_ms(min_duration_)}},
         .advice =
             "Add workers, up to the number of CPUs, or move the slow part of a request off the thread that "
             "every request passes through."});
  }

  analysis::CpuCensus& census_;
  analysis::Backlogs& backlogs_;
  double min_queue_, min_threads_, min_backlog_;
  Nanos min_duration_;
  Episodes<Crew::Id, Tally> too_many_, too_few_;
};

const Registration kPattern({
    .name = "suboptimal-threading",
    .summary = "A program has far more busy threads than CPUs, or too few for its backlog",
    .story = "With too many busy threads, each spends most of its life queueing behind its siblings, and "
             "every job is slow. With too few, requests pile up behind a saturated worker while other CPUs "
             "have nothing to do.",
    .rule = "Too many: the busy threads of one process, or the workers that it forked, spend most of their "
            "time waiting behind each other. Too few: a worker that its clients wake never rests, several "
            "clients at a time sleep until it wakes them, and a CPU is idle. Names the process.",
    .advice = "Match the number of busy threads to the CPUs that the process may use.",
    .signal = "waiting_per_running",
    .thresholds = {{"min_waiting_per_running", 1.5,
                    "Too many: the time that the threads queue over the time that they run"},
                   {"min_threads", 4, "Too many: busy threads"},
                   {"min_backlog", 3, "Too few: clients that wait for each saturated worker, on average"},
                   {"min_duration_ms", 500, "How long it goes on"}},
    .symptom_of = {"lock-bottleneck", "excessive-synchronization", "busy-waiting"},
    .make = make<SuboptimalThreading>,
});

}  // namespace
}  // namespace patlab::detect
