#include "stats/logistic.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/time.h"
#include "stats/dice.h"

namespace patlab::stats {
namespace {

std::vector<double> scores(const Matrix& weights, Row row) {
  std::vector<double> all(weights.rows());
  for (std::size_t label = 0; label < all.size(); ++label)
    all[label] = std::inner_product(row.begin(), row.end(), weights[label].begin(), weights[label].back());
  return all;
}

std::vector<double> chances(const Matrix& weights, Row row) {
  std::vector<double> all = scores(weights, row);
  const double highest = std::ranges::max(all);
  double sum = 0;
  for (double& value : all) sum += value = std::exp(value - highest);
  for (double& value : all) value /= sum;
  return all;
}

// One step of Newton's method, over the weights laid end to end.
Eigen::VectorXd newton_step(const Matrix& rows, const Labels& labels, const Matrix& weights) {
  constexpr double kInterceptRidge =
      1e-6;  // Without it, adding one number to all intercepts changes nothing.
  const auto width = static_cast<Eigen::Index>(weights.columns());
  const Eigen::Index size = width * static_cast<Eigen::Index>(weights.rows());
  Eigen::VectorXd slope(size);
  Eigen::MatrixXd curvature = Eigen::MatrixXd::Zero(size, size);
  for (Eigen::Index a = 0; a < size; ++a) {
    curvature(a, a) = a % width == width - 1 ? kInterceptRidge : 1;
    slope[a] = curvature(a, a) * weights.data()[a];
  }
  std::vector<double> inputs(width, 1);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    std::ranges::copy(rows[i], inputs.begin());
    const std::vector<double> chance = chances(weights, rows[i]);
    for (Eigen::Index a = 0; a < size; ++a) {
      const auto label = static_cast<std::size_t>(a / width);
      slope[a] += (chance[label] - (label == labels[i] ? 1 : 0)) * inputs[a % width];
      for (Eigen::Index b = 0; b <= a; ++b) {
        const double same = b / width == a / width ? 1 : 0;
        curvature(a, b) += chance[label] * (same - chance[b / width]) * inputs[a % width] * inputs[b % width];
      }
    }
  }
  return curvature.ldlt().solve(slope);
}

}  // namespace

Matrix fit_logistic(const Matrix& rows, const Labels& labels) {
  constexpr int kMostSteps = 100;
  constexpr double kSettled = 1e-6;
  constexpr double kLongestStep = 2;  // A longer one can overshoot.
  Matrix weights(rows.columns() + 1, std::ranges::max(labels) + 1);
  for (int i = 0; i < kMostSteps; ++i) {
    const Eigen::VectorXd step = newton_step(rows, labels, weights);
    const double length = step.cwiseAbs().maxCoeff();
    Eigen::Map<Eigen::VectorXd>(weights[0].data(), step.size()) -=
        step / std::max(1.0, length / kLongestStep);
    if (length < kSettled) break;
  }
  return weights;
}

std::size_t predict_logistic(const Matrix& weights, Row row) {
  const std::vector<double> all = scores(weights, row);
  return std::ranges::max_element(all) - all.begin();
}

double cross_validate_logistic(const Matrix& rows, const Labels& labels, std::size_t folds,
                               std::uint64_t seed) {
  const std::vector<std::size_t> order = Dice(seed).order(labels.size());
  std::size_t right = 0;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    Matrix known(rows.columns());
    Labels known_labels;
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (i % folds == fold) continue;
      known.add(rows[order[i]]);
      known_labels.push_back(labels[order[i]]);
    }
    const Matrix weights = fit_logistic(known, known_labels);
    for (std::size_t i = fold; i < order.size(); i += folds)
      right += predict_logistic(weights, rows[order[i]]) == labels[order[i]] ? 1 : 0;
  }
  return ratio(right, labels.size());
}

}  // namespace patlab::stats
