#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/process.h"
#include "record/job.h"

namespace patlab::record {

// How this machine counts branch, cache and TLB misses.
struct CounterTool {
  enum Kind { kNone, kPerf, kCachegrind };

  Kind kind = kNone;
  std::string summary;  // One line for people: which tool, and why not a better one.
};

// perf where a self-test shows that the hardware counts, else Cachegrind. The test runs once in a process.
const CounterTool& counter_tool();

// Runs a harmless inducer on this machine. Leaves counter files and recording.json in `trace_dir`.
Take take_counters(const Job& job, const std::filesystem::path& trace_dir);

// Only times that inducer, for its witness.
Take time_inducer(const Job& job);

// Counts the user's own command, which runs twice. `output_fd` gets its standard output.
Exit record_counters(const std::vector<std::string>& command, const std::filesystem::path& trace_dir,
                     int output_fd);

}  // namespace patlab::record
