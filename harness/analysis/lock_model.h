#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "analysis/lock_clusters.h"
#include "analysis/lock_metrics.h"
#include "base/json_fwd.h"
#include "stats/decision_tree.h"

namespace patlab::analysis {

// A lock is contended if somebody waits for this share of the time that it is in use.
inline constexpr double kContendedShare = 0.1;

// Ratios all, so that neither a faster machine nor a longer trace changes them.
enum LockFeature : std::uint8_t { kContended, kHoldTicks, kUtil, kMiss };
inline const std::vector<std::string> kLockFeatures{"contended_share", "hold_ticks", "util", "miss"};
using LockFeatures = std::array<double, 4>;
LockFeatures features_of(const LockMetrics& metrics, Nanos tick);

struct LockModel {
  stats::Matrix points;  // The features that it was trained on.
  Projection projection;
  stats::Matrix centroids;
  std::vector<LockClass> names;  // Of the centroids.
  stats::DecisionTree tree;      // Its labels are classes.

  struct Verdict {
    LockClass kind;  // The rule's, unless the lock is unlike every point.
    const stats::DecisionTree::Rule& rule;
    LockClass cluster;
    Place place;
  };
  Verdict judge(stats::Row features) const;
  LockMap map() const;
};

struct LockTraining {
  LockModel model;
  Clustering clustering;
};
// The clusters know nothing of `classes`. The tree learns its thresholds from them.
LockTraining train_lock_model(const stats::Matrix& features, const std::vector<LockClass>& classes,
                              std::uint64_t seed);

Json rules_json(const stats::DecisionTree& tree, const std::vector<std::string>& features);

// An empty path is the shipped model.
LockModel read_lock_model(const std::filesystem::path& file);
void write_lock_model(const std::filesystem::path& file, const LockModel& model);

}  // namespace patlab::analysis
