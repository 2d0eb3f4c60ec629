#pragma once

#include <numeric>
#include <vector>

#include "trace/trace.h"

namespace patlab::trace {

// Every field of every event, in order.
inline Selection select_all(const Trace& trace) {
  Selection selection;
  for (TypeId type = 0; type < trace.types().size(); ++type) {
    std::vector<int> fields(trace.types()[type].fields.size());
    std::iota(fields.begin(), fields.end(), 0);
    selection.wanted.push_back({type, std::move(fields)});
  }
  return selection;
}

}  // namespace patlab::trace
