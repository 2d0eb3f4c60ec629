#include <absl/container/inlined_vector.h>
#include <fmt/core.h>

#include <optional>
#include <utility>

#include "analysis/critical_path.h"
#include "detect/detector.h"
#include "detect/lock_episodes.h"
#include "model/locks.h"
#include "model/symbols.h"

namespace patlab::detect {
namespace {

using analysis::Edge;

// A hold of a lock that has been contended lately.
struct Section {
  Span span;
  std::uint64_t thread_serial;
  std::uint64_t site;
};

// One window's sections of one lock, in the order of their ends.
struct Sections {
  absl::InlinedVector<Section, 1> all;
  Span span;
  Nanos held = 0;
  Nanos awaited = 0;
};

// `time` is what the sections take up of the critical path, and `threads` are their holders.
struct PathCost : LockCost {
  std::int64_t sections = 0;
  Nanos held = 0;

  void merge(const PathCost& other) {
    LockCost::merge(other);
    sections += other.sections;
    held += other.held;
  }
};

struct Path {
  Nanos work = 0;
  PathCost cost;
};

class LockBottleneck final : public Detector {
 public:
  LockBottleneck(model::Model& model, const Limits& limits)
      : threads_(model.use<model::Threads>()),
        scheduler_(model.use<model::Scheduler>()),
        graph_(model.use<analysis::WakeGraph>()),
        locks_(model.use<model::Locks>()),
        symbols_(model.use<model::Symbols>()),
        min_share_(limits["min_path_share"]),
        min_awaited_(limits["min_awaited_share"]),
        min_time_(limits.ms("min_path_ms")),
        episodes_(model, {[this](const PathCost& window) { return window.share() >= min_share_; },
                          [this](const PathCost& episode) { return episode.time >= min_time_; },
                          [this] { weigh_sections(); }}) {
    if (locks_.coverage().available()) graph_.retain(10 * kSecond);
    locks_.held.connect([this](const model::LockHold& hold) { on_hold(hold); });
    locks_.waited.connect([this](const model::LockWait& wait) {
      if (wait.spun == 0) waiters_[wait.lock.id].add(wait.thread, wait.span.length());
    });
    // A thread's path can be walked only while it lives.
    threads_.exited.connect([this](const model::ThreadMoment& exit) {
      if (exit.thread.tid == exit.thread.pid) weigh_sections(exit.thread.pid);
    });
    measure(0);
  }

  model::Coverage coverage() const override {
    return locks_.coverage() & graph_.coverage() & symbols_.coverage();
  }

  void finish() override {
    for (const auto& [lock, cost] : episodes_.finish()) {
      Finding finding = cost.finding(symbols_);
      finding.culprits.insert(finding.culprits.end(), finding.victims.begin(), finding.victims.end());
      finding.victims = waiters_[lock].parties();
      const Nanos mean_hold = cost.held / cost.sections;
      finding.summary = fmt::format(
          "Critical sections of one lock, {} each on average, made up {:.0f}% of their process's critical "
          "path, and other threads waited for that lock.",
          format_duration(mean_hold), 100 * cost.share());
      finding.evidence = {{"path_share", cost.share(), min_share_},
                          {"path_ms", to_ms(cost.time), to_ms(min_time_)},
                          {"mean_hold_us", ratio(mean_hold, kMicrosecond)}};
      report(std::move(finding));
    }
  }

 private:
  void on_hold(const model::LockHold& hold) {
    // Nobody wakes a spinner, so a spinlock leaves no path.
    if (hold.lock.kind == model::Lock::Kind::kSpin) return;
    // A window's series starts at its first contended hold. Later ones count, whether or not anybody waits.
    if (hold.waiters == 0 && hold.waited == 0 && !sections_.contains(hold.lock.id)) return;
    Sections& sections = sections_[hold.lock.id];
    sections.span = sections.all.empty() ? hold.span : hull(sections.span, hold.span);
    sections.all.push_back({hold.span, hold.thread.serial, hold.site});
    sections.held += hold.span.length();
    sections.awaited += hold.awaited;
  }

  void weigh_sections(std::optional<std::int32_t> only_pid = {}) {
    std::map<model::LockId, Sections> heavy;  // In order, since a walk changes where the next one starts.
    absl::erase_if(sections_, [&](auto& entry) {
      if (only_pid && entry.first.pid != *only_pid) return false;
      if (could_fill_path(entry.second)) heavy.emplace(entry.first, std::move(entry.second));
      return true;
    });
    for (const auto& [lock, sections] : heavy) weigh(lock, sections);
    absl::erase_if(waiters_, [this](const auto& entry) { return !episodes_.is_suspect(entry.first); });
  }

  static Nanos length_of(const Sections& sections) {
    return std::max(sections.span.length(), LockEpisodes<>::kWindow);
  }

  bool could_fill_path(const Sections& sections) const {
    return ratio(sections.held, length_of(sections)) >= min_share_ / 4 &&
           ratio(sections.awaited, length_of(sections)) >= min_awaited_;
  }

  void weigh(model::LockId lock, const Sections& sections) {
    const Nanos length = length_of(sections);
    std::vector<Path> paths;
    for (const model::Thread* thread : path_ends(lock.pid, sections))
      paths.push_back(walk(*thread, sections));
    if (paths.empty()) return;

    // The critical path is the chain with the most work. If another chain is as long, the lock is not what
    // the process waits for.
    const Nanos nearly_most = std::ranges::max(paths, {}, &Path::work).work - length / 20;
    std::erase_if(paths, [&](const Path& path) { return path.work < nearly_most; });
    PathCost cost = std::ranges::min(paths, {}, [](const Path& path) { return path.cost.time; }).cost;
    measure(ratio(cost.time, length));
    if (cost.count == 0) return;
    cost.lock = lock;
    cost.sections = std::ssize(sections.all);
    cost.held = sections.held;
    episodes_[lock].merge(cost);
  }

  // The last holder, and the process's threads that ran most since they were last looked at.
  std::vector<const model::Thread*> path_ends(std::int32_t pid, const Sections& sections) {
    constexpr std::size_t kMostPaths = 8;
    std::vector<std::pair<Nanos, const model::Thread*>> ranked;
    threads_.for_each([&](const model::Thread& thread) {
      if (thread.pid != pid) return;
      const Nanos total = scheduler_.times(thread, sections.span.end).running;
      const Nanos lately = total - std::exchange(running_before_[thread], total);
      ranked.emplace_back(thread.serial == sections.all.back().thread_serial ? INT64_MAX : lately, &thread);
    });
    std::ranges::sort(ranked, {},
                      [](const auto& entry) { return std::pair(-entry.first, entry.second->tid); });
    std::vector<const model::Thread*> ends;
    for (std::size_t i = 0; i < std::min(ranked.size(), kMostPaths); ++i) ends.push_back(ranked[i].second);
    return ends;
  }

  Path walk(const model::Thread& thread, const Sections& sections) const {
    Path path;
    auto first = sections.all.end();  // Of those that end within the step or later. Steps come latest first.
    analysis::walk_critical_path(graph_, thread, sections.span, [&](const analysis::Step& step) {
      // A holder that waits for a CPU is the scheduler's doing.
      if (step.edge == Edge::kPreempted || step.edge == Edge::kUnknown) return;
      Nanos locked = 0;
      while (first != sections.all.begin() && std::prev(first)->span.end > step.span.begin) --first;
      for (auto section = first; section != sections.all.end() && section->span.begin < step.span.end;
           ++section) {
        const Nanos time = overlap(section->span, step.span);
        if (section->thread_serial != step.thread.serial || time == 0) continue;
        path.cost.add(step.thread, section->span, time, section->site);
        locked += time;
      }
      const bool works =
          step.edge == Edge::kRunning || step.edge == Edge::kInterrupted || step.edge == Edge::kBlockDevice;
      path.work += works ? step.span.length() : locked;
    });
    return path;
  }

  model::Threads& threads_;
  model::Scheduler& scheduler_;
  analysis::WakeGraph& graph_;
  model::Locks& locks_;
  model::Symbols& symbols_;
  double min_share_, min_awaited_;
  Nanos min_time_;
  LockEpisodes<PathCost> episodes_;
  absl::flat_hash_map<model::LockId, Sections> sections_;
  absl::flat_hash_map<model::LockId, ThreadShares> waiters_;
  model::PerThread<Nanos> running_before_;
};

const Registration kPattern({
    .name = "lock-bottleneck",
    .summary = "One lock's critical sections set the pace of a process",
    .story =
        "Work under a lock is done by one thread at a time. When that work makes up the critical path, more "
        "threads and CPUs gain nothing. The lock with the most waiting need not be the one that matters: "
        "waits off the critical path cost no elapsed time.",
    .rule =
        "Follows wake-ups backwards from a process's threads, and takes the chain with the most work as its "
        "critical path. It measures how much of that lies within holds of one lock that others wait for. It "
        "names the lock and its holders.",
    .advice =
        "Move computation and I/O out of the critical section, split the lock by data, or let readers share "
        "it. Time saved within this lock is elapsed time saved.",
    .signal = "path_share",
    .thresholds = {{"min_path_share", 0.5, "Part of the critical path within the lock's holds"},
                   {"min_awaited_share", 0.1, "Part of the time in which somebody waits for the lock"},
                   {"min_path_ms", 200, "Time on the critical path in one episode"}},
    .make = make<LockBottleneck>,
});

}  // namespace
}  // namespace patlab::detect
