#pragma once

#include <optional>
#include <string>

#include "trace/trace.h"

namespace patlab::loop {

// Says which tracer lacks one of the two markers around a recording's window. Such a trace may begin late or
// end early without a word of loss.
std::optional<std::string> lost_markers(const trace::Trace& trace);

}  // namespace patlab::loop
