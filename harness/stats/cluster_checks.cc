#include "stats/cluster_checks.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/time.h"
#include "stats/dice.h"
#include "stats/pca.h"

namespace patlab::stats {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();

double distance(Row a, Row b) { return std::sqrt(squared_distance(a, b)); }

// Points spread evenly over the box that holds `like`.
Matrix spread_evenly(const Matrix& like, std::size_t count, Dice& dice) {
  Matrix points(like.columns(), count);
  for (std::size_t column = 0; column < like.columns(); ++column) {
    double low = kFar, high = -kFar;
    for (std::size_t i = 0; i < like.rows(); ++i) {
      low = std::min(low, like[i][column]);
      high = std::max(high, like[i][column]);
    }
    for (std::size_t i = 0; i < count; ++i) points[i][column] = low + (high - low) * dice.share();
  }
  return points;
}

void measure_gap(const Matrix& points, ClusterCounts::Trial& trial, std::uint64_t seed) {
  constexpr int kReferences = 10;
  constexpr int kStarts = 2;
  Dice dice(seed);
  Matrix logs(1, kReferences);
  for (int i = 0; i < kReferences; ++i)
    logs[i][0] = std::log(kmeans(spread_evenly(points, points.rows(), dice), trial.k, seed, kStarts).inertia);
  const Scaling spread = fit_scaling(logs);
  trial.gap = spread.means[0] - std::log(trial.inertia);
  trial.gap_error = spread.deviations[0] * std::sqrt(1 + 1.0 / kReferences);
}

}  // namespace

double silhouette(const Matrix& points, const Labels& labels) {
  const std::size_t k = std::ranges::max(labels) + 1;
  std::vector<double> sizes(k);
  Matrix sums(k, labels.size());  // From each point to each cluster.
  for (std::size_t i = 0; i < labels.size(); ++i) {
    ++sizes[labels[i]];
    for (std::size_t j = 0; j < i; ++j) {
      const double apart = distance(points[i], points[j]);
      sums[i][labels[j]] += apart;
      sums[j][labels[i]] += apart;
    }
  }
  double total = 0;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    double other = kFar;
    for (std::size_t label = 0; label < k; ++label) {
      if (label != labels[i] && sizes[label] > 0) other = std::min(other, sums[i][label] / sizes[label]);
    }
    if (other == kFar || sizes[labels[i]] == 1) continue;
    const double own = sums[i][labels[i]] / (sizes[labels[i]] - 1);
    total += ratio(other - own, std::max(own, other));
  }
  return ratio(total, labels.size());
}

double hopkins(const Matrix& points, std::uint64_t seed) {
  Dice dice(seed);
  const std::size_t count = std::min(points.rows(), std::max<std::size_t>(points.rows() / 10, 10));
  const Matrix probes = spread_evenly(points, count, dice);
  const std::vector<std::size_t> order = dice.order(points.rows());
  double from_anywhere = 0, from_points = 0;
  for (std::size_t i = 0; i < count; ++i) {
    from_anywhere += std::sqrt(nearest(points, probes[i]).squared_distance);
    double least = kFar;
    for (const std::size_t other : order) {
      if (other != order[i]) least = std::min(least, distance(points[order[i]], points[other]));
    }
    from_points += least;
  }
  return ratio(from_anywhere, from_anywhere + from_points);
}

std::vector<std::optional<std::size_t>> dbscan(const Matrix& points, double radius, std::size_t fewest) {
  std::vector<std::optional<std::size_t>> clusters(points.rows());
  // Empty unless the point is a core.
  const auto reach = [&](std::size_t point) {
    std::vector<std::size_t> near;
    for (std::size_t i = 0; i < clusters.size(); ++i) {
      if (squared_distance(points[point], points[i]) <= radius * radius) near.push_back(i);
    }
    if (near.size() < fewest) near.clear();
    return near;
  };
  std::size_t count = 0;
  for (std::size_t first = 0; first < clusters.size(); ++first) {
    if (clusters[first]) continue;
    for (std::vector<std::size_t> open{first}; !open.empty();) {
      const std::size_t point = open.back();
      open.pop_back();
      for (const std::size_t next : reach(point)) {
        if (clusters[next]) continue;
        clusters[next] = count;
        open.push_back(next);
      }
    }
    if (clusters[first]) ++count;
  }
  return clusters;
}

ClusterCounts count_clusters(const Matrix& points, std::size_t most, std::uint64_t seed) {
  constexpr double kRounding = 1e-20;
  ClusterCounts counts;
  auto& trials = counts.trials;
  for (std::size_t k = 1; k <= most && k < points.rows(); ++k) {
    const KMeans fit = kmeans(points, k, seed);
    if (fit.inertia <= (k == 1 ? 0 : kRounding * trials[0].inertia)) {
      counts.by_elbow = counts.by_silhouette = counts.by_gap = k;
      return counts;
    }
    measure_gap(points,
                trials.emplace_back(ClusterCounts::Trial{k, fit.inertia, silhouette(points, fit.labels)}),
                seed);
  }
  if (trials.size() < 2) return counts;

  const auto below_the_line = [&](const ClusterCounts::Trial& trial) {
    const double along = ratio(trial.k - 1, trials.size() - 1);
    return std::lerp(trials.front().inertia, trials.back().inertia, along) - trial.inertia;
  };
  const auto is_enough = [](const ClusterCounts::Trial& one, const ClusterCounts::Trial& next) {
    return one.gap >= next.gap - next.gap_error;
  };
  counts.by_elbow = std::ranges::max(trials, {}, below_the_line).k;
  counts.by_silhouette = std::ranges::max(trials, {}, &ClusterCounts::Trial::silhouette).k;
  const auto enough = std::ranges::adjacent_find(trials, is_enough);
  counts.by_gap = enough == trials.end() ? trials.back().k : enough->k;
  return counts;
}

}  // namespace patlab::stats
