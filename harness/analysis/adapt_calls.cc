#include "analysis/adapt_calls.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/tracers.h"

namespace patlab::analysis {
namespace {

using trace::Event;

// A trace with a longer hole than this goes on after it, not through it.
constexpr Nanos kMostEmptyPeriods = 10'000;
// Until then a long call is read only when it ends, and so is one anomaly and not several.
constexpr Nanos kPeriodsToBeStuck = 4;
constexpr std::int64_t kFewestToTrim = 3;

}  // namespace

double rounded(double value) {
  if (!(value > 0) || std::isinf(value)) return 0;
  const double scale = std::pow(10, std::clamp(2 - std::floor(std::log10(value)), 0.0, 9.0));
  return std::round(value * scale) / scale;
}

std::optional<double> CallPeriod::reading(const PairPeriod* seen, Measure measure) const {
  if (measure == Measure::kLoad) {
    if (lossy) return std::nullopt;
    return seen != nullptr ? rounded(to_ms(seen->time) / to_seconds(span.length())) : 0;
  }
  if (seen == nullptr || (seen->calls == 0 && seen->stuck_for == 0)) return std::nullopt;
  // One stall of the machine is no reading of the call.
  if (seen->calls >= kFewestToTrim) return rounded(ratio(seen->sum_ms - seen->longest_ms, seen->calls - 1));
  return rounded(seen->calls > 0 ? ratio(seen->sum_ms, seen->calls) : to_ms(seen->stuck_for));
}

CallTimer::CallTimer(model::Model& model, Nanos period, Keeps keeps)
    : callees_(model),
      spaces_(model.use<model::AddressSpaces>()),
      unwinder_(model.use<model::Unwinder>()),
      length_(period),
      keeps_(std::move(keeps)) {
  auto& stacks = model.use<model::Stacks>();
  has_samples_ = stacks.coverage().available();
  stacks.samples.connect([this](const model::Sample& sample) {
    frames_.assign(sample.frames.begin(), sample.frames.end());
    Thread* thread = observe(sample.time, sample.pid, sample.tid, sample.dump, false);
    if (thread == nullptr || sample.period == 0) return;
    snapshot_ = sample.period;
    spend(*thread, sample.period);
  });
  bind_switches(model);
  model.bind({.name = kTick}, {}, [this](const Event& event) { advance(event.time); });
  model.bind({.name = "perf:exit"}, {"tid"}, [this](const Event& event) {
    const auto gone = threads_.extract(event[0].integer);
    if (!gone) return;
    for (const Call& call : gone.mapped().calls) close(call);
  });
  model.losses.connect([this](const trace::Loss& loss) {
    threads_.clear();
    lost_until_ = std::max(lost_until_, loss.span.end);
    period_.lossy = true;
  });
}

void CallTimer::bind_switches(model::Model& model) {
  const auto on_switch = [this](const Event& event) {
    model::read_callchain(event[3], frames_);
    Thread* leaving =
        observe(event.time, event[2].integer, event[0].integer, {event[4].bytes(), event[5].bytes()}, true);
    if (leaving != nullptr) leaving->off_since = event.time;
    if (const auto next = threads_.find(event[1].integer); next != threads_.end())
      resume(next->second, event.time);
  };
  const auto& types = model.trace().types();
  for (trace::TypeId id = 0; id < types.size() && !has_switches_; ++id) {
    if (types[id].name != "sched:sched_switch") continue;
    has_switches_ = model
                        .bind(id,
                              {"prev_pid", "next_pid", "context.pid", "context.callchain",
                               "context.user_regs?", "context.user_stack?"},
                              on_switch)
                        .available();
  }
}

void CallTimer::advance(Nanos now) {
  if (!std::exchange(started_, true) || (now - period_.span.end) / length_ > kMostEmptyPeriods)
    period_.span = {now, now + length_};
  while (now >= period_.span.end) {
    const Span span = period_.span;
    for (auto& [tid, thread] : threads_) {
      if (thread.off_since) spend(thread, span.end - std::exchange(*thread.off_since, span.end));
      for (const Call& call : thread.calls) {
        if (call.length < kPeriodsToBeStuck * length_ || !places_.contains(call.pair)) continue;
        Nanos& youngest = tally(call.pair).stuck_for;
        if (youngest == 0 || call.length < youngest) youngest = call.length;
      }
    }
    std::ranges::sort(period_.pairs, {}, &PairPeriod::pair);
    ended(period_);
    period_.span = {span.end, span.end + length_};
    period_.lossy = lost_until_ > span.end;
    period_.pairs.clear();
    places_.clear();
  }
}

CallTimer::Thread* CallTimer::observe(Nanos time, std::int64_t pid, std::int64_t tid,
                                      const model::UserDump& dump, bool leaves) {
  advance(time);
  if (tid <= 0 || pid <= 0 || time < lost_until_) return nullptr;
  // The first mapping is the program's own.
  const model::Mappings& mappings = spaces_.of(pid, time);
  if (mappings.empty() || is_tracer(mappings.front().file->path)) return nullptr;
  if (keeps_ && !keeps_(tid, pid, spaces_.comm(pid))) return nullptr;
  unwinds_ |= !dump.stack.empty();
  unwinder_.complete(pid, time, dump, frames_);
  const std::vector<std::uint32_t>& chain = callees_.chain(pid, time, frames_);
  Thread& thread = threads_[tid];
  // A recording of one process does not show it coming back.
  resume(thread, time);
  match(thread, chain, leaves);
  if (!thread.calls.empty()) return &thread;
  threads_.erase(tid);
  return nullptr;
}

void CallTimer::match(Thread& thread, std::span<const std::uint32_t> chain, bool leaves) {
  const auto syscall = std::ranges::find(chain, CallKind::kSyscall,
                                         [&](std::uint32_t callee) { return callees_[callee].kind; });
  before_.swap(thread.calls);
  thread.calls.clear();
  for (std::size_t i = 1; i < chain.size(); ++i) {
    const auto [entry, is_new] = numbers_.try_emplace({chain[i - 1], chain[i]}, pairs_.size());
    if (is_new) pairs_.push_back({chain[i - 1], chain[i]});
    const std::uint32_t pair = entry->second;
    if (std::ranges::count(thread.calls, pair, &Call::pair) > 0) continue;  // Recursion counts once.
    if (syscall != chain.end() && std::ranges::count(pairs_[pair].syscalls, *syscall) == 0)
      pairs_[pair].syscalls.push_back(*syscall);

    Call call{pair};
    const auto open = std::ranges::find(before_, pair, &Call::pair);
    // Most system calls sleep once, and a loop around one is seldom caught outside it.
    const bool in_kernel = callees_[chain[i]].kind != CallKind::kFunction;
    if (open != before_.end() && !(leaves && in_kernel && open->slept)) {
      call = *open;
      before_.erase(open);
    }
    ++call.snapshots;
    call.slept |= leaves;
    thread.calls.push_back(call);
  }
  for (const Call& call : before_) close(call);
}

void CallTimer::spend(Thread& thread, Nanos time) {
  for (Call& call : thread.calls) {
    call.length += time;
    tally(call.pair).time += time;
  }
}

void CallTimer::resume(Thread& thread, Nanos time) {
  if (const auto since = std::exchange(thread.off_since, std::nullopt)) spend(thread, time - *since);
}

void CallTimer::close(const Call& call) {
  PairPeriod& seen = tally(call.pair);
  const double ms = to_ms(call.length);
  ++seen.calls;
  seen.brief += call.snapshots == 1 && !call.slept ? 1 : 0;
  seen.sum_ms += ms;
  seen.squares += ms * ms;
  seen.longest_ms = std::max(seen.longest_ms, ms);
}

PairPeriod& CallTimer::tally(std::uint32_t pair) {
  const auto [entry, is_new] = places_.try_emplace(pair, period_.pairs.size());
  if (is_new) period_.pairs.push_back({pair});
  return period_.pairs[entry->second];
}

}  // namespace patlab::analysis
