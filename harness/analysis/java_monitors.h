#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/lock_clusters.h"
#include "stats/decision_tree.h"

// The counts of OpenJ9's Java Lock Monitor are in the machine's own units, so they get a fit of their own.
namespace patlab::analysis {

struct JavaMonitor {
  std::string name;
  std::string origin;          // The file, and the row of a CSV file.
  std::vector<double> values;  // By column.
  LockClass kind = LockClass::kUnknown;
  std::optional<Place> place;
  std::vector<std::string> evidence;
  bool by_own_counts = false;  // Its class is not from a cluster.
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
