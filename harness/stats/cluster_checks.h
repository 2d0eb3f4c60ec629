#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stats/kmeans.h"

// Whether points form clusters, and how many. Time grows with the square of their number.
namespace patlab::stats {

// The mean over all points, from -1 to 1. 0 for a single cluster, and for a point that is alone in its own.
double silhouette(const Matrix& points, const Labels& labels);

// Near 0.5 for points that are spread evenly, and near 1 for clusters.
double hopkins(const Matrix& points, std::uint64_t seed);

// Each point's cluster, and none for noise. A core point has `fewest` points within `radius`, itself
// included.
std::vector<std::optional<std::size_t>> dbscan(const Matrix& points, double radius, std::size_t fewest);

struct ClusterCounts {
  struct Trial {
    std::size_t k = 0;
    double inertia = 0;
    double silhouette = 0;
    double gap = 0;
    double gap_error = 0;
  };
  std::vector<Trial> trials;      // From k = 1.
  std::size_t by_elbow = 1;       // Where the inertia lies furthest below the line between its ends.
  std::size_t by_silhouette = 1;  // The highest.
  std::size_t by_gap = 1;         // The first whose gap is within one error of the next one's.
};
// Stops before `most` at a k that leaves nothing to explain.
ClusterCounts count_clusters(const Matrix& points, std::size_t most, std::uint64_t seed);

}  // namespace patlab::stats
