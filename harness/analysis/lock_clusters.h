#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/lock_class.h"
#include "stats/cluster_checks.h"
#include "stats/pca.h"

// The pipeline that every kind of lock data goes through: filter, scale, correlate, project, cluster.
namespace patlab::analysis {

inline constexpr std::size_t kClusters = 3;
inline constexpr std::size_t kFewestPoints = 12;

struct Columns {
  std::vector<std::string> names;
  stats::Matrix values;
  std::vector<std::string> essential;  // These stay even if they go with no other column.
};

struct Projection {
  stats::Scaling scaling;  // A column that was dropped has deviation 0.
  stats::Pca pca;

  stats::Matrix place(const stats::Matrix& rows) const { return pca.project(scaling.apply(rows)); }
};

struct Clustering {
  std::vector<std::string> names;    // Of the columns.
  std::vector<std::string> dropped;  // Which columns and why, one sentence each.
  stats::Matrix correlations;
  Projection projection;
  stats::Matrix scaled;
  stats::Matrix places;
  stats::KMeans clusters;  // Of the places.
  stats::Matrix means;     // Each cluster's centroid, in the columns' own units.
};

// Throws if the data has too few points, or too few columns that vary.
Clustering cluster(const Columns& data, std::uint64_t seed);

LockMap map_of(const stats::Matrix& places, const stats::Matrix& centroids,
               const std::vector<LockClass>& names, const stats::Pca& pca);

// Whether three clusters suit the data.
struct ClusterStudy {
  static constexpr double kDbscanRadius = 0.3;

  std::size_t points = 0;  // A sample, if there were many.
  double hopkins = 0;
  stats::ClusterCounts counts;
  std::size_t dbscan_clusters = 0;
  std::size_t dbscan_noise = 0;
  // How well logistic regression predicts the clusters' own labels, in 4 and in 10 folds.
  std::array<double, 2> agreement_with_pca{};
  std::array<double, 2> agreement_without_pca{};
};
ClusterStudy study(const Clustering& clustering, std::uint64_t seed);

}  // namespace patlab::analysis
