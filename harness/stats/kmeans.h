#pragma once

#include <cstdint>
#include <vector>

#include "stats/matrix.h"

namespace patlab::stats {

using Labels = std::vector<std::size_t>;

struct KMeans {
  Matrix centroids;
  Labels labels;
  double inertia = 0;  // The sum of squared distances to the centroids.
};

// The best of `starts` runs of Lloyd's algorithm from k-means++ seeds. With fewer than `k` distinct points,
// some clusters are empty.
KMeans kmeans(const Matrix& points, std::size_t k, std::uint64_t seed, int starts = 10);

// Each label's mean row; zeros for a label that no row has.
Matrix means_by_label(const Matrix& rows, const Labels& labels, std::size_t k);

}  // namespace patlab::stats
