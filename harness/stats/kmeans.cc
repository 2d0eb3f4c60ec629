#include "stats/kmeans.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "stats/dice.h"

namespace patlab::stats {
namespace {

constexpr int kMostIterations = 600;

// Lloyd's algorithm. `kColumns` is known where possible, since these loops are most of a fit.
template <std::size_t kColumns>
class Lloyd {
 public:
  explicit Lloyd(const Matrix& points) : points_(points), count_(points.rows()) {}

  KMeans best_of(int starts, std::size_t k, Dice dice) const {
    KMeans best;
    for (int start = 0; start < starts; ++start) {
      KMeans fit = settle(seeds(k, dice));
      if (start == 0 || fit.inertia < best.inertia) best = std::move(fit);
    }
    return best;
  }

 private:
  std::size_t columns() const { return kColumns == std::dynamic_extent ? points_.columns() : kColumns; }
  Row row(const Matrix& rows, std::size_t i) const { return {rows.data() + i * columns(), columns()}; }

  // Each further seed is drawn in proportion to the squared distance from the nearest so far.
  Matrix seeds(std::size_t k, Dice& dice) const {
    Matrix chosen(columns());
    chosen.add(points_[dice.below(count_)]);
    std::vector<double> least(count_, std::numeric_limits<double>::infinity()), sums(count_);
    for (std::size_t last = 0; last + 1 < k; ++last) {
      double sum = 0;
      for (std::size_t i = 0; i < count_; ++i)
        sums[i] = sum += least[i] = std::min(least[i], squared_distance(row(chosen, last), row(points_, i)));
      const auto drawn =
          static_cast<std::size_t>(std::ranges::upper_bound(sums, dice.share() * sum) - sums.begin());
      chosen.add(points_[std::min(drawn, count_ - 1)]);
    }
    return chosen;
  }

  KMeans settle(Matrix centroids) const {
    const std::size_t k = centroids.rows();
    Labels labels(count_, k);
    // The last row stands for "no cluster yet". Only the points that change clusters touch these.
    Matrix sums(columns(), k + 1);
    std::vector<double> sizes(k + 1);
    for (int iteration = 1;; ++iteration) {
      bool moved = false;
      double inertia = 0;
      for (std::size_t i = 0; i < count_; ++i) {
        const Row point = row(points_, i);
        std::size_t best = 0;
        double least = squared_distance(point, row(centroids, 0));
        for (std::size_t label = 1; label < k; ++label) {
          const double distance = squared_distance(point, row(centroids, label));
          best = distance < least ? label : best;
          least = std::min(least, distance);
        }
        inertia += least;
        const std::size_t before = std::exchange(labels[i], best);
        if (before == best) continue;
        moved = true;
        --sizes[before];
        ++sizes[best];
        for (std::size_t column = 0; column < point.size(); ++column) {
          sums[before][column] -= point[column];
          sums[best][column] += point[column];
        }
      }
      if (!moved || iteration == kMostIterations) return {std::move(centroids), std::move(labels), inertia};
      for (std::size_t label = 0; label < k; ++label) {
        for (std::size_t column = 0; column < columns() && sizes[label] > 0; ++column)
          centroids[label][column] = sums[label][column] / sizes[label];
      }
    }
  }

  const Matrix& points_;
  std::size_t count_;
};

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
  if (points.columns() == 2) return Lloyd<2>(points).best_of(starts, k, Dice(seed));
  return Lloyd<std::dynamic_extent>(points).best_of(starts, k, Dice(seed));
}

}  // namespace patlab::stats
