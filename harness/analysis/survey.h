#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/gauge.h"
#include "trace/counter_file.h"

namespace patlab::analysis {

// What pictures are drawn from. It listens to a pass that others may share, and its memory is bounded.
struct Survey {
  using Lanes = Tracks<Shares<3>>;
  enum ThreadState : std::uint8_t { kRunning, kRunnable, kBlocked };
  enum LockState : std::uint8_t { kSleeping, kSpinning };

  explicit Survey(model::Model& model);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  std::string host;
  Span span;
  Lanes states;      // By ThreadState. A thread weighs the time for which it wanted a CPU.
  Lanes lock_waits;  // By LockState.
  Lanes lock_holds;  // Of any lock.
  Lanes cpus;        // When each was busy. The key begins with its number.
  std::map<std::string_view, Curves> curves;  // By the gauge's name.
  std::vector<trace::CounterTable> counters;
  Reduced<Shares<1>> losses;
};

}  // namespace patlab::analysis
