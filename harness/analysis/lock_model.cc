#include "analysis/lock_model.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace patlab::analysis {
namespace {

constexpr int kTreeDepth = 2;

// From 0 to below 1, and a half at `middle`. Far from there, more of the same changes nothing.
double saturated(double value, double middle) {
  const double odds = value / middle;
  return 1 - 1 / (1 + odds * odds);
}

double length_of(stats::Row features) { return saturated(features[kHoldTicks], kHandOverTicks); }

// k-means wants round clouds. The length of a hold matters only as far as somebody waits for it.
enum Axis : std::uint8_t { kContention, kBehindLong, kBehindShort, kHeld };
Columns cluster_columns(const stats::Matrix& features) {
  Columns columns{{"contention", "behind_long_holds", "behind_short_holds", "util"}, stats::Matrix(4)};
  columns.essential = columns.names;
  for (std::size_t i = 0, count = features.rows(); i < count; ++i) {
    const double contention = saturated(features[i][kContended], kContendedShare);
    const double length = length_of(features[i]);
    columns.values.add(
        std::array{contention, contention * length, contention * (1 - length), features[i][kUtil]});
  }
  return columns;
}

std::vector<LockClass> name_clusters(const stats::Matrix& means) {
  std::array<std::size_t, kClusters> order{0, 1, 2};
  std::ranges::sort(order, {}, [&](std::size_t i) { return means[i][kContention]; });
  if (means[order[1]][kBehindLong] < means[order[2]][kBehindLong]) std::swap(order[1], order[2]);
  std::vector<LockClass> names(kClusters);
  names[order[0]] = LockClass::kLow;
  names[order[1]] = LockClass::kLongHold;
  names[order[2]] = LockClass::kHighFrequency;
  return names;
}

// %MISS is left out, since it grows with the number of CPUs.
bool is_like(stats::Row a, stats::Row b) {
  constexpr double kRadius = 0.25;
  const auto shape = [](stats::Row row) { return std::array{row[kContended], row[kUtil], length_of(row)}; };
  return stats::squared_distance(shape(a), shape(b)) <= kRadius * kRadius;
}

}  // namespace

LockFeatures features_of(const LockMetrics& metrics, Nanos tick) {
  return {metrics.contended_share(), ratio(metrics.awaited_hold(), tick), metrics.util(), metrics.miss()};
}

LockModel::Verdict LockModel::judge(stats::Row features) const {
  const stats::DecisionTree::Rule* rule = tree.rule_for(features);
  if (rule == nullptr) fail("the model's rules do not cover every lock; train it again");
  stats::Matrix row(features.size());
  row.add(features);
  const stats::Matrix place = projection.place(cluster_columns(row).values);
  // A lock that nobody waits for is harmless, however odd.
  bool known = static_cast<LockClass>(rule->label) == LockClass::kLow;
  for (std::size_t i = 0; i < points.rows() && !known; ++i) known = is_like(points[i], features);
  return {known ? static_cast<LockClass>(rule->label) : LockClass::kUnknown, *rule,
          names[stats::nearest(centroids, place[0]).row], Place{place[0][0], place[0][1]}};
}

LockMap LockModel::map() const {
  return map_of(projection.place(cluster_columns(points).values), centroids, names, projection.pca);
}

LockTraining train_lock_model(const stats::Matrix& features, const std::vector<LockClass>& classes,
                              std::uint64_t seed) {
  Clustering clustering = cluster(cluster_columns(features), seed);
  for (const LockClass kind : {LockClass::kLow, LockClass::kLongHold, LockClass::kHighFrequency}) {
    if (std::ranges::count(classes, kind) == 0)
      fail("no point is {}, so that class cannot be learnt", name_of(kind));
  }
  stats::Labels labels(classes.size());
  std::ranges::transform(classes, labels.begin(),
                         [](LockClass kind) { return static_cast<std::size_t>(kind); });
  // The other features depend on the number of CPUs, so the thresholds may not.
  stats::Matrix portable(2);
  for (std::size_t i = 0; i < classes.size(); ++i) portable.add(features[i].first(portable.columns()));
  LockModel model{features, clustering.projection, clustering.clusters.centroids,
                  name_clusters(clustering.means), stats::grow_tree(portable, labels, kTreeDepth)};
  return {std::move(model), std::move(clustering)};
}

}  // namespace patlab::analysis
