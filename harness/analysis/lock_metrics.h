#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/party.h"
#include "base/time.h"
#include "model/lock.h"
#include "model/losses.h"
#include "model/probe.h"
#include "trace/trace.h"

namespace patlab::analysis {

// About what it takes to put a thread to sleep and wake it. A longer hold is long.
inline constexpr double kHandOverTicks = 80;

// The first counts are those of OpenJ9's Java Lock Monitor.
struct LockMetrics {
  bool has_holds = true;  // False for futex events, which give only slow, waited, contended and span.
  std::int64_t nonrec = 0;
  std::int64_t rec = 0;
  std::int64_t slow = 0;  // Requests that found the lock taken, and got it later.
  std::int64_t given_up = 0;
  std::int64_t failed_tries = 0;
  Nanos spun = 0;
  std::optional<std::int64_t> samples;  // CPU samples in lock code, if the trace has samples.

  Nanos span = 0;   // From the first request to the last release, without the trace's gaps.
  Nanos held = 0;   // By anybody.
  Nanos holds = 0;  // Their sum, which is more where readers overlap.
  Nanos longest_hold = 0;
  Nanos waited = 0;       // By all threads together.
  Nanos unexplained = 0;  // Of that, in waits during which no hold was seen to end.
  Nanos contended = 0;    // Somebody waited, while the lock was held or changing hands.
  std::int64_t awaited_holds = 0;
  Nanos awaited_holds_time = 0;

  std::int64_t gets() const { return nonrec + rec; }
  double miss() const { return std::min(1.0, ratio(slow, nonrec)); }
  double util() const { return std::min(1.0, ratio(held, span)); }
  double contended_share() const { return std::min(1.0, ratio(contended, span)); }
  Nanos average_hold() const { return nonrec > 0 ? holds / nonrec : 0; }
  // The mean of the holds that somebody waited for, or else of all.
  Nanos awaited_hold() const {
    return awaited_holds > 0 ? awaited_holds_time / awaited_holds : average_hold();
  }
};

struct MeasuredLock {
  std::string name;  // Its variable, else the function that takes it, else its address.
  Party party;
  model::Lock::Kind type = model::Lock::Kind::kMutex;
  LockMetrics metrics;
  Nanos tick = 0;  // What logging one event took on its machine: the unit of time.
};

struct LockQuery {
  std::size_t top = 20;
  std::function<bool(const model::Thread&)> keeps;  // Keeps the locks that such a thread used. Empty for all.
};

// What holds for all the locks of a trace.
struct LockCensus {
  std::string no_locks;              // Why there are none; empty if there are.
  std::vector<std::string> missing;  // What the trace cannot give, one sentence each.
  std::int64_t left_out = 0;         // Beyond the query's top.
  Nanos length = 0;                  // Of the trace.
  model::Losses losses;
  std::vector<std::string> warnings;
};

// The most time waited first.
std::vector<MeasuredLock> measure_locks(const trace::Trace& trace, const LockQuery& query,
                                        LockCensus& census);

// What has to be recorded.
std::vector<model::Probe> lock_probes();

}  // namespace patlab::analysis
