#include "analysis/cpu_census.h"

#include <algorithm>
#include <map>

namespace patlab::analysis {
namespace {

using model::State;
using model::Thread;

constexpr int kLastingWindows = 5;

std::vector<Crew> group(const std::vector<Demand>& demands, auto joins_siblings) {
  std::map<Crew::Id, Crew> crews;
  for (const Demand& demand : demands) {
    const bool children = demand.thread.has_own_parent() && joins_siblings(demand);
    const Crew::Id id{children ? demand.thread.parent : demand.thread.process(), children};
    crews.try_emplace(id, Crew{id}).first->second.add(demand);
  }
  std::vector<Crew> all;
  all.reserve(crews.size());
  for (auto& [id, crew] : crews) all.push_back(std::move(crew));
  return all;
}

std::map<int, Demand::Stay> stays_of(std::span<const Demand* const> demands) {
  std::map<int, Demand::Stay> sums;
  for (const Demand* demand : demands) {
    for (const Demand::Stay& stay : demand->stays) {
      sums[stay.cpu].running += stay.running;
      sums[stay.cpu].waiting += stay.waiting;
    }
  }
  return sums;
}

}  // namespace

void Crew::add(const Demand& member) {
  members.push_back(&member);
  running += member.running;
  waiting += member.waiting;
}

double Census::share_behind(std::span<const Demand* const> waiters,
                            std::span<const Demand* const> runners) const {
  const bool same = std::ranges::equal(waiters, runners);
  auto taken = stays_of(runners);
  double behind = 0;
  Nanos waiting = 0;
  for (const auto& [cpu, stay] : stays_of(waiters)) {
    const Nanos others = span.length() - (same ? 0 : stay.running);
    behind += static_cast<double>(stay.waiting) * std::min(1.0, ratio(taken[cpu].running, others));
    waiting += stay.waiting;
  }
  return ratio(behind, waiting);
}

int Census::cpus_idle_for(double share) const {
  return static_cast<int>(
      std::ranges::count_if(idle, [&](Nanos time) { return ratio(time, span.length()) >= share; }));
}

int Census::cpus_used_by(const Crew& crew) {
  return static_cast<int>(std::ranges::count_if(stays_of(crew.members),
                                                [](const auto& stay) { return stay.second.running > 0; }));
}

CpuCensus::CpuCensus(model::Model& model)
    : threads_(model.use<model::Threads>()), scheduler_(model.use<model::Scheduler>()) {
  for (auto* ended : {&scheduler_.ran, &scheduler_.waited}) {
    ended->connect([this](const model::Stretch& s) { count(s.thread, s.state, s.cpu, s.span); });
  }
  scheduler_.switched.connect([this](const model::Switch& change) {
    if (change.prev.idle()) count_idle(change.cpu, change.time);
    idle_[change.cpu].since = change.next.idle() ? std::optional(change.time) : std::nullopt;
  });
  scheduler_.migrated.connect([this](const model::Migration& move) { on_migration(move); });
  scheduler_.lost.connect([this](const trace::Loss& loss) {
    lost_until_ = std::max(lost_until_, loss.span.end);
    for (Idle& cpu : idle_) cpu.since.reset();
  });
  threads_.executed.connect([this](const model::ThreadMoment& exec) { executed_[exec.thread] = true; });
  threads_.retired.connect([this](const model::ThreadMoment& gone) {
    const Entry entry = entries_[gone.thread];
    if (entry.window != window_) return;
    rows_[entry.row].thread = gone.thread;
    rows_[entry.row].executed = executed_[gone.thread];
    row_threads_[entry.row] = nullptr;
  });
  model.every(kWindow, [this](Span window) { close(window); });
}

Demand& CpuCensus::row_of(const Thread& thread) {
  Entry& entry = entries_[thread];
  if (entry.window != window_) {
    entry = {window_, rows_.size()};
    rows_.emplace_back();
    row_threads_.push_back(&thread);
  }
  return rows_[entry.row];
}

// A wait goes on in the other CPU's queue, and behind other threads.
void CpuCensus::on_migration(const model::Migration& move) {
  ++row_of(move.thread).migrations;
  const model::Scheduler::Status& status = scheduler_.status(move.thread);
  if (status.state != State::kRunnable) return;
  count(move.thread, status.state, move.from, {status.since, move.time});
  entries_[move.thread].counted_until = move.time;
}

void CpuCensus::count(const Thread& thread, State state, int cpu, Span span) {
  const Nanos time = span.end - std::max({span.begin, window_begin_, entries_[thread].counted_until});
  if (time <= 0 || cpu < 0) return;
  Demand& row = row_of(thread);
  const auto known = std::ranges::find(row.stays, cpu, &Demand::Stay::cpu);
  Demand::Stay& stay = known != row.stays.end() ? *known : row.stays.emplace_back(Demand::Stay{cpu});
  (state == State::kRunning ? stay.running : stay.waiting) += time;
  (state == State::kRunning ? row.running : row.waiting) += time;
}

void CpuCensus::count_idle(int cpu, Nanos until) {
  Idle& idle = idle_[cpu];
  if (idle.since) idle.total += until - std::max(*idle.since, window_begin_);
}

void CpuCensus::close(Span window) {
  census_.span = window;
  census_.idle.clear();
  for (int cpu = 0; cpu < scheduler_.cpus(); ++cpu) {
    const auto count_open = [&](const Thread& thread) {
      const model::Scheduler::Status& status = scheduler_.status(thread);
      if (status.state != State::kUnknown) count(thread, status.state, cpu, {status.since, window.end});
    };
    if (const Thread* running = scheduler_.running(cpu)) count_open(*running);
    for (const Thread* waiting : scheduler_.queue(cpu)) count_open(*waiting);
    count_idle(cpu, window.end);
    census_.idle.push_back(std::exchange(idle_[cpu].total, 0));
  }

  census_.busy.clear();
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    Demand& row = rows_[index];
    if (row.total() * 10 < window.length()) continue;
    if (const Thread* live = row_threads_[index]) {
      row.thread = *live;
      row.executed = executed_[*live];
    }
    if (!row.thread.kernel) census_.busy.push_back(std::move(row));
  }
  rows_.clear();
  row_threads_.clear();
  ++window_;
  window_begin_ = window.end;

  // The end of the trace can leave a window too short for shares to mean anything.
  if (window.begin < lost_until_ || window.length() < kWindow / 2) return;
  form_crews();
  taken(census_);
}

void CpuCensus::form_crews() {
  std::map<std::int32_t, int> busy_threads;
  Nanos strangers_waiting = 0;
  for (const Demand& demand : census_.busy) {
    ++busy_threads[demand.thread.process()];
    if (demand.thread.pid == 0 && demand.thread.parent == 0) strangers_waiting += demand.waiting;
  }
  if (strangers_waiting > 2 * census_.span.length()) ++windows_of_strangers_;
  census_.teams = group(
      census_.busy, [&](const Demand& d) { return !d.executed && busy_threads[d.thread.process()] == 1; });
  census_.crowds = group(census_.busy, [&](const Demand& d) {
    return busy_threads[d.thread.process()] < Census::kSmallestCrowd;
  });
}

Party CpuCensus::party_of(const Crew& crew) const {
  return crew.id.children ? threads_.process_party(crew.id.pid)
                          : threads_.process_party(crew.members.front()->thread);
}

std::optional<std::string> CpuCensus::doubt() const {
  if (windows_of_strangers_ < kLastingWindows) return std::nullopt;
  return "threads queue for a CPU, but the trace does not say which processes they belong to";
}

}  // namespace patlab::analysis
