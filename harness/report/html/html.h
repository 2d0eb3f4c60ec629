#pragma once

#include <string>
#include <string_view>

#include "trace/trace.h"

namespace patlab::report {

// A self-contained page of what the trace holds, and nothing about it: no detector runs, no path is named,
// and every trace of events gets the same charts.
std::string timeline_html(const trace::Trace& trace, std::string_view title);

}  // namespace patlab::report
