#include "stats/arima.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <unsupported/Eigen/NonLinearOptimization>
#include <vector>

namespace patlab::stats {
namespace {

using Lags = ArimaFilter::Lags;

constexpr double kKpssLimit = 0.463;
constexpr double kGap = std::numeric_limits<double>::quiet_NaN();

int parameters_of(ArimaOrder order) { return order.p + order.q + (order.d == 0 ? 1 : 0); }

std::vector<double> without_gaps(std::span<const double> series) {
  std::vector<double> values(series.begin(), series.end());
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Any numbers become partial autocorrelations, and those the lags of a stationary process.
Lags stationary_lags(const double* free, int count, double sign) {
  constexpr double kNearlyOne = 0.99999;
  Lags lags{};
  for (int k = 0; k < count; ++k) {
    const Lags before = lags;
    lags[k] = kNearlyOne * std::sin(free[k]);
    for (int i = 0; i < k; ++i) lags[i] -= lags[k] * before[k - 1 - i];
  }
  for (double& lag : lags) lag *= sign;
  return lags;
}

}  // namespace

// With the shocks' variance solved for, the likelihood is greatest where a sum of squares is least: that of
// the standardised surprises, each times the root of the geometric mean of their variances.
class Arima::Likelihood {
 public:
  Likelihood(std::span<const double> series, ArimaOrder order) : order_(order), series_(series) {
    const std::vector<double> present = without_gaps(series);
    count_ = static_cast<int>(present.size()) - order.d;
    if (present.empty()) return;
    const auto [lowest, highest] = std::ranges::minmax(present);
    range_ = highest - lowest;
    centre_ = range_ > 0 ? mean_of(present) : lowest;
  }

  // What Eigen asks of a problem.
  int values() const { return count_; }
  int operator()(const Eigen::VectorXd& free, Eigen::VectorXd& residuals) const {
    run(free, residuals);
    return 0;
  }
  int df(const Eigen::VectorXd& free, Eigen::MatrixXd& slopes) const {
    constexpr double kStep = 1e-6;
    Eigen::VectorXd here(count_);
    Eigen::VectorXd there(count_);
    run(free, here);
    for (Eigen::Index i = 0; i < free.size(); ++i) {
      run(free + kStep * Eigen::VectorXd::Unit(free.size(), i), there);
      slopes.col(i) = (there - here) / kStep;
    }
    return 0;
  }

  Arima run(const Eigen::VectorXd& free, Eigen::VectorXd& residuals) const {
    Arima model(order_, stationary_lags(free.data(), order_.p, 1),
                stationary_lags(free.data() + order_.p, order_.q, -1),
                order_.d == 0 ? centre_ + range_ * free[order_.p + order_.q] : 0, series_.first(order_.d));
    double log_variances = 0;
    double variance = 1;
    double scale = 1;
    for (const double value : series_.subspan(order_.d)) {
      if (!std::isnan(value)) {
        if (variance != model.filter_.variance()) {
          variance = model.filter_.variance();
          scale = 1 / std::sqrt(variance);
        }
        residuals[model.observations_++] = (value - model.mean_ - model.filter_.mean()) * scale;
        if (variance > 1) log_variances += std::log(variance);
      }
      model.update(value);
    }
    model.variance_ = residuals.squaredNorm() / count_;
    model.log_likelihood_ =
        -0.5 * (count_ * (std::log(2 * std::numbers::pi * model.variance_) + 1) + log_variances);
    residuals *= std::exp(0.5 * log_variances / count_);
    return model;
  }

 private:
  ArimaOrder order_;
  std::span<const double> series_;
  int count_ = 0;
  double centre_ = 0;
  double range_ = 0;
};

std::optional<Arima> Arima::fit(std::span<const double> series, ArimaOrder order) {
  // The sums start from d values in a row.
  const auto row = std::ranges::search_n(series, order.d, true, {}, [](double x) { return !std::isnan(x); });
  Likelihood likelihood({row.begin(), series.end()}, order);
  if (likelihood.values() < 2 * (parameters_of(order) + 1)) return std::nullopt;

  Eigen::VectorXd free = Eigen::VectorXd::Zero(parameters_of(order));
  Eigen::VectorXd residuals(likelihood.values());
  const Arima plain = likelihood.run(free, residuals);
  if (order.p + order.q == 0 || plain.variance_ == 0) return plain;
  Eigen::LevenbergMarquardt<Likelihood> solver(likelihood);
  solver.parameters.factor = 1;  // A longer first step would wrap round the sine.
  solver.parameters.maxfev = 100;
  solver.parameters.ftol = 1e-9;
  solver.useExternalScaling = true;
  solver.diag = Eigen::VectorXd::Ones(free.size());
  solver.minimize(free);
  return likelihood.run(free, residuals);
}

std::optional<Arima> Arima::choose(std::span<const double> series, int most_differences) {
  int d = 0;
  for (std::vector<double> changes(series.begin(), series.end());
       d < most_differences && kpss(changes) > kKpssLimit; ++d) {
    std::adjacent_difference(changes.begin(), changes.end(), changes.begin());
    changes.front() = kGap;
  }
  std::optional<Arima> best = fit(series, {0, d, 0});
  while (!best && d > 0) best = fit(series, {0, --d, 0});
  for (int lags = 1; best && best->variance_ > 0 && best->order_.p + best->order_.q == lags - 1; ++lags) {
    for (int p = std::max(0, lags - ArimaOrder::kMostLags); p <= std::min(lags, ArimaOrder::kMostLags); ++p) {
      const std::optional<Arima> other = fit(series, {p, d, lags - p});
      if (other && other->bic() < best->bic()) best = other;
    }
  }
  return best;
}

Forecast Arima::forecast(int steps) const {
  if (steps <= 1) return {mean_ + filter_.mean(), std::sqrt(variance_ * filter_.variance())};
  Arima later = *this;
  for (int step = 1; step < steps; ++step) later.update(kGap);
  return later.forecast();
}

double Arima::bic() const {
  return (parameters_of(order_) + 1) * std::log(observations_) - 2 * log_likelihood_;
}

double kpss(std::span<const double> series) {
  std::vector<double> errors = without_gaps(series);
  if (errors.empty() || std::ranges::min(errors) == std::ranges::max(errors)) return 0;
  const double mean = mean_of(errors);
  double sum = 0;
  double squared_sums = 0;
  for (double& error : errors) {
    error -= mean;
    sum += error;
    squared_sums += sum * sum;
  }
  const auto count = static_cast<double>(errors.size());
  const int lags = static_cast<int>(4 * std::pow(count / 100, 0.25));
  double long_run = 0;
  for (int lag = 0; lag <= lags; ++lag) {
    const double weight = lag == 0 ? 1 : 2 * (1 - lag / (lags + 1.0));
    long_run += weight * std::inner_product(errors.begin() + lag, errors.end(), errors.begin(), 0.0);
  }
  return squared_sums / (count * long_run);
}

double normal_bound(double confidence) {
  double low = 0;
  double high = 10;
  for (int round = 0; round < 50; ++round) {
    const double middle = (low + high) / 2;
    (std::erf(middle / std::numbers::sqrt2) < confidence ? low : high) = middle;
  }
  return high;
}

}  // namespace patlab::stats
