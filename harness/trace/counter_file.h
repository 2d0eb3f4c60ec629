#pragma once

#include <array>
#include <bitset>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/party.h"

namespace patlab::trace {

enum Counter {
  kCycles,
  kCpuNanos,
  kInstructions,
  kBranches,
  kBranchMisses,
  kLoads,
  kCacheMisses,      // Of the last level, by any kind of access.
  kCacheLoadMisses,  // Of the last level, by loads.
  kDataTlbMisses,
  kCodeTlbMisses,
  kCounterCount,
};

// The totals of one run of one counting tool.
struct CounterTable {
  struct Row {
    Party party;  // A function; or a thread or a process, for what has no function's name.
    std::array<double, kCounterCount> counts{};
    std::array<std::string, kCounterCount> worst_line;  // "file:line", where known.
  };

  std::filesystem::path path;
  bool simulated = false;
  std::bitset<kCounterCount> counted;
  std::bitset<kCounterCount> first_level;  // TLB misses that a second level may still have caught.
  Party process{.kind = Party::Kind::kProcess};
  std::vector<Row> rows;
};

// Who is blamed for counts of the whole machine.
inline Party every_process() { return {.kind = Party::Kind::kProcess, .comm = "(all)"}; }

// Whether a file is the output of Cachegrind or of `perf stat`.
bool is_counter_file(std::string_view file);

// `path` is for error messages and for the pid in Cachegrind's file name.
std::vector<CounterTable> parse_counters(std::string_view text, const std::filesystem::path& path);

// The tables of all these files, in their order.
std::vector<CounterTable> read_counters(const std::vector<std::filesystem::path>& files);

// "cycles" for "cycles:pp", "cpu_core/cycles/u" and "cycles/period=1000/".
std::string_view bare_event_name(std::string_view perf_event);

std::optional<Counter> counter_of(std::string_view perf_event);

}  // namespace patlab::trace
