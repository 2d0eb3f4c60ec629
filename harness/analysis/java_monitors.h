#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/lock_clusters.h"
#include "stats/decision_tree.h"

// The reports of OpenJ9's Java Lock Monitor, and tables that merge them with perf's counts. Their units are
// the machine's own, so they get a fit of their own.
namespace patlab::analysis {

// By its name or its first bytes.
bool holds_java_monitors(const std::filesystem::path& file);

struct JavaMonitor {
  std::string name;
  std::string origin;          // The file, and the row of a CSV file.
  std::vector<double> values;  // By column.
  LockClass kind = LockClass::kUnknown;
  std::optional<Place> place;
  std::vector<std::string> evidence;
};

struct JavaMonitors {
  std::vector<std::string> columns;
  std::vector<JavaMonitor> monitors;  // In the order read.
  std::string no_fit;                 // Why there is no clustering.
  std::optional<Clustering> clustering;
  std::vector<LockClass> names;  // Of the clusters.
  stats::DecisionTree tree;      // Learnt from the clusters. Its labels are classes.
};

// Reports that are too few for a fit still give their monitors. A CSV file that allows no fit is an error.
JavaMonitors classify_java_monitors(const std::vector<std::string>& files, std::uint64_t seed);

}  // namespace patlab::analysis
