#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/time.h"

namespace patlab::testing {

// A Perfetto file, as a viewer would put it together. Throws if slices do not pair or switches do not chain.
struct PerfettoTrace {
  struct Slice {
    std::string track;     // Its name, or its thread's.
    std::int32_t tid = 0;  // For a thread's own track.
    std::string name;
    Span span;
    std::map<std::string, std::string> texts;  // The arguments that are text.
  };

  explicit PerfettoTrace(const std::string& bytes);

  std::vector<Slice> slices;
  std::map<std::int32_t, Nanos> on_cpu;  // By tid, from the scheduler's switches.
};

}  // namespace patlab::testing
