#pragma once

#include <cstdint>

#include "analysis/adapt_profile.h"
#include "trace/trace.h"

namespace patlab::record {

// A running program's snapshots as a trace with perf's events, so that whatever reads a recording reads
// these. It can be read once, and ends when `stop_fd` becomes readable. `pid` is as for StackSampler.
trace::Trace live_trace(std::int64_t pid, const analysis::Profile& profile, int stop_fd);

}  // namespace patlab::record
