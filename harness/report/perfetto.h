#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/path_summary.h"
#include "detect/finding.h"
#include "trace/trace.h"

namespace patlab::report {

struct PerfettoContents {
  std::vector<detect::Finding> findings;
  std::vector<analysis::PathSummary> paths;  // With their timelines.
  bool events =
      false;  // Locks, block requests and all other events. A trace without switches always has them.
};

struct PerfettoSummary {
  std::size_t threads = 0;
  trace::ReadSummary read;
};

// `trace` is of one host. Replaces the file.
PerfettoSummary write_perfetto(const trace::Trace& trace, const PerfettoContents& contents,
                               const std::filesystem::path& file);

}  // namespace patlab::report
