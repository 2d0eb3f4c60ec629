#include "stats/kmeans.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "stats/dice.h"

namespace patlab::stats {
namespace {

constexpr int kMostIterations = 600;

// Each further seed is drawn in proportion to the squared distance from the nearest so far.
Matrix seeds(const Matrix& points, std::size_t k, Dice& dice) {
  const std::size_t count = points.rows();
  Matrix chosen(points.columns());
  chosen.add(points[dice.below(count)]);
  std::vector<double> sums(count);
  while (chosen.rows() < k) {
    double sum = 0;
    for (std::size_t i = 0; i < count; ++i) sums[i] = sum += nearest(chosen, points[i]).squared_distance;
    const auto drawn =
        static_cast<std::size_t>(std::ranges::upper_bound(sums, dice.share() * sum) - sums.begin());
    chosen.add(points[std::min(drawn, count - 1)]);
  }
  return chosen;
}

KMeans settle(const Matrix& points, Matrix centroids) {
  const std::size_t k = centroids.rows();
  KMeans fit{std::move(centroids), Labels(points.rows(), k)};
  for (int iteration = 1;; ++iteration) {
    bool moved = false;
    fit.inertia = 0;
    for (std::size_t i = 0; i < fit.labels.size(); ++i) {
      const Nearest best = nearest(fit.centroids, points[i]);
      moved |= std::exchange(fit.labels[i], best.row) != best.row;
      fit.inertia += best.squared_distance;
    }
    if (!moved || iteration == kMostIterations) return fit;
    fit.centroids = means_by_label(points, fit.labels, k);
  }
}

}  // namespace

Matrix means_by_label(const Matrix& rows, const Labels& labels, std::size_t k) {
  Matrix means(rows.columns(), k);
  std::vector<double> sizes(k);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    ++sizes[labels[i]];
    for (std::size_t column = 0; column < rows.columns(); ++column)
      means[labels[i]][column] += rows[i][column];
  }
  for (std::size_t label = 0; label < k; ++label) {
    for (double& sum : means[label]) sum /= std::max(sizes[label], 1.0);
  }
  return means;
}

KMeans kmeans(const Matrix& points, std::size_t k, std::uint64_t seed, int starts) {
  Dice dice(seed);
  KMeans best;
  for (int start = 0; start < starts; ++start) {
    KMeans fit = settle(points, seeds(points, k, dice));
    if (start == 0 || fit.inertia < best.inertia) best = std::move(fit);
  }
  return best;
}

}  // namespace patlab::stats
