#pragma once

#include <cstdint>
#include <optional>

#include "analysis/execution.h"
#include "analysis/path_summary.h"

namespace patlab::analysis {

// Reads the trace into `execution`, and gives the critical path, with its timeline, of the first thread of
// that id that lived within the span. Nothing if none did. The path points into `execution`.
std::optional<PathSummary> path_of_thread(const trace::Trace& trace, std::int64_t tid,
                                          std::optional<Span> span, Execution& execution);

}  // namespace patlab::analysis
