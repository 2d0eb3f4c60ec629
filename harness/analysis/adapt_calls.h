#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/adapt_callees.h"
#include "model/unwinder.h"

namespace patlab::analysis {

// What the snapshots of one period show of one parent and its child.
struct PairPeriod {
  std::uint32_t pair = 0;
  std::int64_t calls = 0;  // That ended.
  std::int64_t brief = 0;  // Of those, seen in one snapshot on the CPU and no other.
  double sum_ms = 0;       // Of their lengths.
  double squares = 0;
  double longest_ms = 0;
  Nanos time = 0;       // Spent in it, by any call.
  Nanos stuck_for = 0;  // The age of the youngest call that has lasted for several periods, or 0.
};

struct CallPeriod {
  Span span;
  bool lossy = false;
  std::vector<PairPeriod> pairs;  // Those that were seen.

  // Rounded as the log keeps it. `seen` is null for a pair that was not seen.
  std::optional<double> reading(const PairPeriod* seen, Measure measure) const;
};

// To three significant digits.
double rounded(double value);

// Estimates the lengths of calls from snapshots of stacks. A call lasts for as long as its thread's snapshots
// in a row show its parent and child. One on the CPU counts for the time between snapshots, and one at a
// switch for the time until the thread runs again.
class CallTimer {
 public:
  // A live source sends this event, so that periods end while the program sleeps.
  static constexpr std::string_view kTick = "patlab:tick";

  struct Pair {
    std::uint32_t parent;
    std::uint32_t child;
    std::vector<std::uint32_t> syscalls;  // Seen in it or around it.
  };
  // Is given a thread's id, and its process's id and name.
  using Keeps = std::function<bool(std::int64_t, std::int64_t, std::string_view)>;

  CallTimer(model::Model& model, Nanos period, Keeps keeps = {});

  model::Signal<CallPeriod> ended;  // Not sent for the last period, which is cut short.

  const Pair& pair(std::uint32_t number) const { return pairs_[number]; }
  const Callee& callee(std::uint32_t number) const { return callees_[number]; }

  bool has_samples() const { return has_samples_; }
  bool has_switches() const { return has_switches_; }
  bool unwinds() const { return unwinds_; }
  Nanos snapshot() const { return snapshot_; }  // The time between those seen; 0 before the first.

 private:
  struct Call {
    std::uint32_t pair;
    Nanos length = 0;
    int snapshots = 0;
    bool slept = false;
  };
  struct Thread {
    std::vector<Call> calls;
    std::optional<Nanos> off_since;
  };

  void bind_switches(model::Model& model);
  void advance(Nanos now);
  Thread* observe(Nanos time, std::int64_t pid, std::int64_t tid, const model::UserDump& dump, bool leaves);
  void match(Thread& thread, std::span<const std::uint32_t> chain, bool leaves);
  void spend(Thread& thread, Nanos time);
  void resume(Thread& thread, Nanos time);
  void close(const Call& call);
  PairPeriod& tally(std::uint32_t pair);

  Callees callees_;
  model::AddressSpaces& spaces_;
  model::Unwinder& unwinder_;
  Nanos length_;
  Keeps keeps_;
  bool has_samples_ = false;
  bool has_switches_ = false;
  bool unwinds_ = false;
  bool started_ = false;
  Nanos snapshot_ = 0;
  Nanos lost_until_ = 0;
  CallPeriod period_;
  absl::flat_hash_map<std::uint32_t, std::size_t> places_;  // In period_.pairs.
  std::vector<Pair> pairs_;
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> numbers_;
  absl::flat_hash_map<std::int64_t, Thread> threads_;
  std::vector<std::uint64_t> frames_;
  std::vector<Call> before_;
};

}  // namespace patlab::analysis
