#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/json.h"
#include "trace/trace.h"

namespace patlab::report {

// Of the thread's whole life, unless a span is given. Time counts from the path's beginning.
Json critical_path_picture(const trace::Trace& trace, std::int64_t tid, std::optional<Span> span,
                           std::size_t detail);

// A flame graph of all waits with a stack, with the suspects marked.
Json blame_picture(const trace::Trace& trace);

// The locks among those that the classes were learnt from, on the first two principal components.
Json locks_picture(const trace::Trace& trace);

}  // namespace patlab::report
