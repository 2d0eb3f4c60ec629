#pragma once

#include <vector>

#include "stats/matrix.h"

namespace patlab::stats {

// Each column's mean and standard deviation, as of a whole population. A constant column's deviation is 0.
struct Scaling {
  std::vector<double> means;
  std::vector<double> deviations;

  // To mean 0 and deviation 1. A constant column becomes 0.
  Matrix apply(const Matrix& data) const;
};
Scaling fit_scaling(const Matrix& data);

// Pearson's, of every two columns; 0 with a constant one.
Matrix correlations(const Matrix& data);

struct Pca {
  Matrix components;              // One row each, with its largest weight positive.
  std::vector<double> explained;  // Each one's share of the variance.

  Matrix project(const Matrix& centred) const;
};
// `count` is at most the number of columns.
Pca fit_pca(const Matrix& centred, std::size_t count);

}  // namespace patlab::stats
