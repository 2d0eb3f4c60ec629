#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "analysis/number_table.h"

// Reads the reports of OpenJ9's Java Lock Monitor, and tables that merge them with perf's counts.
namespace patlab::analysis {

// By its name or its first bytes.
bool holds_java_monitors(const std::filesystem::path& file);

struct JavaCounts {
  enum Metric : std::uint8_t { kHold, kTier2, kTier3, kGets, kSlow, kNonrec, kRec, kMiss, kUtil };

  NumberTable table;                 // Its first columns are the metrics. It has at least one row.
  std::string source;                // The files, for messages.
  std::vector<std::string> origins;  // By row: the file, and the row of a CSV file.
  bool has_csv = false;
  bool scaled = false;  // Already standardised, so that a value alone means nothing.
};

JavaCounts read_java_counts(const std::vector<std::string>& files);

}  // namespace patlab::analysis
