#include "analysis/lock_clusters.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "stats/dice.h"
#include "stats/logistic.h"

namespace patlab::analysis {
namespace {

constexpr std::size_t kComponents = 2;

// Empty for a column that stays. After scaling, noise would weigh as much as any other column.
std::string reason_to_drop(const Columns& data, const Clustering& fit, std::size_t column) {
  constexpr double kRedundant = 0.99, kUnrelated = 0.5;
  const std::vector<double>& deviations = fit.projection.scaling.deviations;
  if (deviations[column] == 0) return "is constant";
  double closest = 0;
  for (std::size_t other = 0; other < deviations.size(); ++other) {
    const double correlation = fit.correlations[column][other];
    if (other < column && deviations[other] > 0 && correlation >= kRedundant)
      return fmt::format("repeats {} (r = {:.3f})", data.names[other], correlation);
    if (other != column) closest = std::max(closest, std::abs(correlation));
  }
  if (closest >= kUnrelated || std::ranges::count(data.essential, data.names[column]) > 0) return "";
  return fmt::format("goes with no other column (|r| up to {:.2f})", closest);
}

std::array<double, 2> agreement(const stats::Matrix& rows, const stats::Labels& labels, std::uint64_t seed) {
  return {stats::cross_validate_logistic(rows, labels, 4, seed),
          stats::cross_validate_logistic(rows, labels, 10, seed)};
}

}  // namespace

Clustering cluster(const Columns& data, std::uint64_t seed) {
  if (data.values.rows() < kFewestPoints)
    fail("too few points ({}); a fit needs at least {}", data.values.rows(), kFewestPoints);
  Clustering fit{.names = data.names,
                 .correlations = stats::correlations(data.values),
                 .projection = {stats::fit_scaling(data.values)}};
  for (std::size_t column = 0; column < data.names.size(); ++column) {
    const std::string reason = reason_to_drop(data, fit, column);
    if (reason.empty()) continue;
    fit.dropped.push_back(fmt::format("{} {}", data.names[column], reason));
    fit.projection.scaling.deviations[column] = 0;
  }
  if (data.names.size() - fit.dropped.size() < kComponents)
    fail("a fit needs {} columns that vary, each in its own way: {}", kComponents,
         absl::StrJoin(fit.dropped, "; "));
  fit.scaled = fit.projection.scaling.apply(data.values);
  fit.projection.pca = stats::fit_pca(fit.scaled, kComponents);
  fit.places = fit.projection.pca.project(fit.scaled);
  fit.clusters = stats::kmeans(fit.places, kClusters, seed);
  for (std::size_t label = 0; label < kClusters; ++label) {
    if (std::ranges::count(fit.clusters.labels, label) == 0)
      fail("too few points that differ: they do not fill {} clusters", kClusters);
  }
  fit.means = stats::means_by_label(data.values, fit.clusters.labels, kClusters);
  return fit;
}

LockMap map_of(const stats::Matrix& places, const stats::Matrix& centroids,
               const std::vector<LockClass>& names, const stats::Pca& pca) {
  const auto placed = [&](const stats::Matrix& rows) {
    std::vector<PlacedClass> all(rows.rows());
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = {{rows[i][0], rows[i][1]}, names[stats::nearest(centroids, rows[i]).row]};
    return all;
  };
  return {placed(places), placed(centroids), {pca.explained[0], pca.explained[1]}};
}

ClusterStudy study(const Clustering& clustering, std::uint64_t seed) {
  constexpr std::size_t kMostPoints = 3000;
  constexpr std::size_t kMostClusters = 10;
  constexpr std::size_t kDbscanFewest = 5;
  std::vector<std::size_t> sample = stats::Dice(seed).order(clustering.places.rows());
  sample.resize(std::min(sample.size(), kMostPoints));
  std::ranges::sort(sample);
  const stats::Matrix places = clustering.places.pick_rows(sample);
  const stats::Matrix scaled = clustering.scaled.pick_rows(sample);

  ClusterStudy result{
      .points = sample.size(),
      .hopkins = stats::hopkins(places, seed),
      .counts = stats::count_clusters(places, kMostClusters, seed),
      .agreement_with_pca = agreement(places, stats::kmeans(places, kClusters, seed).labels, seed),
      .agreement_without_pca = agreement(scaled, stats::kmeans(scaled, kClusters, seed).labels, seed)};
  for (const auto& label : stats::dbscan(places, ClusterStudy::kDbscanRadius, kDbscanFewest)) {
    if (label) result.dbscan_clusters = std::max(result.dbscan_clusters, *label + 1);
    result.dbscan_noise += label ? 0 : 1;
  }
  return result;
}

}  // namespace patlab::analysis
