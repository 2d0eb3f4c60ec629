// The reference values are those of scikit-learn 1.2.1 on reference_data(), with 1,000 starts of k-means.
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <map>

#include "stats/cluster_checks.h"
#include "stats/decision_tree.h"
#include "stats/dice.h"
#include "stats/logistic.h"
#include "stats/pca.h"

namespace patlab::stats {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

Matrix reference_data() {
  Matrix data(4);
  for (int i = 0; i < 60; ++i) {
    const int group = i % 3;
    const std::array row{group * 9 + i * 7 % 11, (group == 1 ? 40 : 0) + i * i % 23,
                         1000 - group * group * 90 + i * 37 % 101, i * 13 % 17};
    data.add(std::vector<double>(row.begin(), row.end()));
  }
  return data;
}

Matrix scaled_data() { return fit_scaling(reference_data()).apply(reference_data()); }

// scikit-learn points the first component the other way.
Matrix reference_places() {
  Matrix places = fit_pca(scaled_data(), 2).project(scaled_data());
  for (std::size_t i = 0; i < places.rows(); ++i) places[i][0] *= -1;
  return places;
}

void expect_near(Row row, const std::vector<double>& wanted, double error = 1e-9) {
  EXPECT_THAT(std::vector(row.begin(), row.end()), Pointwise(DoubleNear(error), wanted));
}

// Numbered in the order of their first use.
template <class Range>
std::string partition(const Range& labels) {
  std::map<typename Range::value_type, char> digits;
  std::string text;
  for (const auto label : labels) text += digits.try_emplace(label, '0' + digits.size()).first->second;
  return text;
}

// 40 points around each of `count` spots on a circle.
Matrix clouds(int count, std::uint64_t seed) {
  Dice dice(seed);
  Matrix points(2);
  for (int i = 0; i < 40 * count; ++i) {
    const double angle = 6.283 * i / count;
    points.add(std::array{20 * std::cos(angle) + dice.share() + dice.share(),
                          20 * std::sin(angle) + dice.share() + dice.share()});
  }
  return points;
}

TEST(Clustering, ScalingAndCorrelationAgreeWithTheReference) {
  const Scaling scaling = fit_scaling(reference_data());
  expect_near(scaling.means, {14.0166666667, 21.2333333333, 899.5166666667, 7.8});
  expect_near(scaling.deviations, {7.8961840292, 19.7352195045, 156.7183771044, 4.915282291});
  expect_near(correlations(reference_data())[0], {1, -0.0117896922, -0.8944073144, 0.0434573796});
}

TEST(Clustering, PcaAgreesWithTheReference) {
  const Pca pca = fit_pca(scaled_data(), 2);
  expect_near(pca.components[0], {-0.6765812935, 0.2066330622, 0.7040404162, -0.0621902187});
  expect_near(pca.components[1], {-0.2144366952, -0.6552138887, 0.0500624661, 0.7226378162});
  expect_near(pca.explained, {0.48457553, 0.2565841342});
  expect_near(reference_places()[0], {-1.5287930475, -0.0290440156});
  expect_near(reference_places()[59], {1.8079126848, -0.7475705822});
}

TEST(Clustering, KMeansAndSilhouetteAgreeWithTheReference) {
  struct Reference {
    std::size_t k;
    double inertia, silhouette;
    std::string_view labels;
  };
  const Matrix places = reference_places();
  for (const Reference& wanted : {
           Reference{2, 72.8238094656427, 0.555893709625895,
                     "110110110110110110110110110110110110110110110110110110110110"},
           Reference{3, 39.21583816820703, 0.5042674399633517,
                     "221201201201221201201221201201201201201201021201201201201201"},
           Reference{4, 27.878888841515483, 0.48910685111896446,
                     "223213210213223210210223213210213213210213123213210213213210"},
       }) {
    const KMeans fit = kmeans(places, wanted.k, 1, 50);
    EXPECT_EQ(partition(fit.labels), partition(wanted.labels));
    EXPECT_NEAR(fit.inertia, wanted.inertia, 1e-9);
    EXPECT_NEAR(silhouette(places, fit.labels), wanted.silhouette, 1e-9);
  }
  const KMeans three = kmeans(places, 3, 1, 50);
  expect_near(three.centroids[three.labels[0]], {-1.156234105200167, 0.6773255407622965});
}

TEST(Clustering, DbscanAgreesWithTheReference) {
  std::string text;
  for (const auto& label : dbscan(reference_places(), 0.4, 5)) text += label ? std::to_string(*label) : ".";
  EXPECT_EQ(text, "0..1..12..2.01..2..2.01........2.0..1...2.01.1...2.01.0.....");
}

TEST(Clustering, LogisticRegressionAgreesWithTheReference) {
  Labels labels(60);
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = (i % 3 + (i % 7 == 0 ? 1 : 0)) % 3;
  const Matrix weights = fit_logistic(reference_places(), labels);
  expect_near(weights[0], {-0.4949973677, 1.4881608959, -0.0132043547}, 1e-5);
  expect_near(weights[2], {1.0771187875, -0.5162732815, -0.0608220546}, 1e-5);
}

TEST(Clustering, CrossValidationTellsRealLabelsFromRandomOnes) {
  const Matrix points = clouds(3, 1);
  EXPECT_EQ(cross_validate_logistic(points, kmeans(points, 3, 1).labels, 4, 1), 1);
  Labels random = Dice(2).order(points.rows());
  for (std::size_t& label : random) label %= 3;
  EXPECT_LT(cross_validate_logistic(points, random, 4, 1), 0.5);
}

TEST(Clustering, EveryMethodCountsPlainClouds) {
  for (const int count : {3, 4}) {
    const ClusterCounts counts = count_clusters(clouds(count, count), 7, 1);
    EXPECT_EQ(counts.by_elbow, count);
    EXPECT_EQ(counts.by_silhouette, count);
    EXPECT_EQ(counts.by_gap, count);
  }
  EXPECT_EQ(count_clusters(clouds(1, 1), 4, 1).by_gap, 1);
}

TEST(Clustering, HopkinsTellsCloudsFromAnEvenSpread) {
  Dice dice(1);
  Matrix even(2);
  for (int i = 0; i < 500; ++i) even.add(std::array{dice.share(), dice.share()});
  EXPECT_NEAR(hopkins(even, 2), 0.5, 0.08);
  EXPECT_GT(hopkins(clouds(3, 1), 2), 0.9);
}

TEST(Clustering, TheSameSeedGivesTheSameFit) {
  EXPECT_EQ(kmeans(reference_places(), 6, 5, 1).centroids, kmeans(reference_places(), 6, 5, 1).centroids);
  EXPECT_NE(kmeans(reference_places(), 6, 5, 1).centroids, kmeans(reference_places(), 6, 6, 1).centroids);
}

TEST(Clustering, EqualPointsGiveNumbers) {
  Matrix same(2);
  for (int i = 0; i < 10; ++i) same.add(std::array{0.1, 7.0});
  const Matrix scaled = fit_scaling(same).apply(same);
  expect_near(scaled[3], {0, 0});
  expect_near(correlations(same)[0], {0, 0});
  expect_near(fit_pca(scaled, 2).explained, {0, 0});
  const KMeans fit = kmeans(scaled, 3, 1);
  EXPECT_EQ(fit.inertia, 0);
  EXPECT_EQ(silhouette(scaled, fit.labels), 0);
  EXPECT_EQ(hopkins(scaled, 1), 0);
  EXPECT_EQ(count_clusters(scaled, 5, 1).by_gap, 1);
}

// 0 up to x = 2; beyond that, 1 up to y = 6 and 2 above. One point is mislabelled.
TEST(DecisionTree, FindsTheThresholdsAndIgnoresAStrayPoint) {
  Matrix points(2);
  Labels labels;
  for (int i = 0; i < 400; ++i) {
    const double x = i % 20, y = (i - x) / 20;
    points.add(std::array{y, x});
    labels.push_back(x <= 2 ? 0 : y <= 6 ? 1 : 2);
  }
  labels[0] = 2;
  const DecisionTree tree = grow_tree(points, labels, 3);
  ASSERT_EQ(tree.rules.size(), 3);
  const DecisionTree::Rule& rule = *tree.rule_for(std::array{6.6, 2.6});
  EXPECT_EQ(rule.label, 2);
  EXPECT_EQ(rule.tests.at(0).threshold, 2.5);
  EXPECT_EQ(rule.tests.at(1).threshold, 6.5);
  EXPECT_EQ(tree.rule_for(std::array{0.0, 0.0})->label, 0);
}

}  // namespace
}  // namespace patlab::stats
