#include "stats/arima_filter.h"

#include <algorithm>
#include <cmath>

namespace patlab::stats {
namespace {

constexpr int kMostArma = ArimaOrder::kMostLags + 1;
using Square = std::array<std::array<double, kMostArma>, kMostArma>;

// The covariance falls towards that of one shock. So close to it, the rest of the fall does not matter.
constexpr double kSteady = 1e-13;

Square product(const Square& a, const Square& b, int size, bool transpose_b) {
  Square result{};
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      for (int k = 0; k < size; ++k) result[i][j] += a[i][k] * (transpose_b ? b[j][k] : b[k][j]);
    }
  }
  return result;
}

// Solves P = T P T' + R R' by summing its series, twice as many terms in each round.
Square stationary_covariance(std::span<const double> ar, std::span<const double> shock) {
  constexpr int kMostRounds = 40;
  const int size = static_cast<int>(ar.size());
  Square power{};
  Square sum{};
  for (int i = 0; i < size; ++i) {
    power[i][0] = ar[i];
    if (i + 1 < size) power[i][i + 1] = 1;
    for (int j = 0; j < size; ++j) sum[i][j] = shock[i] * shock[j];
  }
  double largest = 1;
  for (int round = 0; round < kMostRounds && largest > 1e-9; ++round) {
    const Square more = product(product(power, sum, size, false), power, size, true);
    power = product(power, power, size, false);
    largest = 0;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        sum[i][j] += more[i][j];
        largest = std::max(largest, std::abs(power[i][j]));
      }
    }
  }
  return sum;
}

}  // namespace

ArimaFilter::ArimaFilter(ArimaOrder order, const Lags& ar, const Lags& ma, std::span<const double> first)
    : sums_(order.d), size_(order.d + std::max(order.p, order.q + 1)) {
  shock_[sums_] = 1;
  for (int i = 0; i < order.p; ++i) ar_[sums_ + i] = ar[i];
  for (int i = 0; i < order.q; ++i) shock_[sums_ + 1 + i] = ma[i];
  if (sums_ > 0) state_[0] = first.back();
  if (sums_ > 1) state_[1] = first[1] - first[0];
  const int arma = size_ - sums_;
  const Square stationary =
      stationary_covariance(std::span(ar_).subspan(sums_, arma), std::span(shock_).subspan(sums_, arma));
  for (int i = 0; i < arma; ++i) std::copy_n(stationary[i].begin(), arma, &covariance_[sums_ + i][sums_]);
  find_gain();
}

double ArimaFilter::observe(const Vector& vector) const {
  double value = 0;
  for (int i = 0; i <= sums_; ++i) value += vector[i];
  return value;
}

void ArimaFilter::advance(Vector& vector) const {
  const double newest = vector[sums_];
  if (sums_ > 1) vector[1] += newest;
  if (sums_ > 0) vector[0] += sums_ > 1 ? vector[1] : newest;
  for (int i = sums_; i < size_; ++i) vector[i] = ar_[i] * newest + (i + 1 < size_ ? vector[i + 1] : 0);
}

void ArimaFilter::advance_covariance() {
  for (int i = 0; i < size_; ++i) advance(covariance_[i]);
  for (int i = 0; i < size_; ++i) {
    for (int j = 0; j < i; ++j) std::swap(covariance_[i][j], covariance_[j][i]);
  }
  for (int i = 0; i < size_; ++i) {
    advance(covariance_[i]);
    for (int j = 0; j < size_; ++j) covariance_[i][j] += shock_[i] * shock_[j];
  }
}

void ArimaFilter::find_gain() {
  for (int i = 0; i < size_; ++i) gain_[i] = observe(covariance_[i]);
  variance_ = std::max(1.0, observe(gain_));
  for (int i = 0; i < size_; ++i) gain_[i] /= variance_;
}

void ArimaFilter::add(double value) {
  const bool missing = std::isnan(value);
  if (!missing) {
    const double surprise = value - mean();
    for (int i = 0; i < size_; ++i) state_[i] += gain_[i] * surprise;
  }
  advance(state_);
  if (steady_ && !missing) return;
  for (int i = 0; i < size_ && !missing; ++i) {
    for (int j = 0; j < size_; ++j) covariance_[i][j] -= gain_[i] * gain_[j] * variance_;
  }
  advance_covariance();
  find_gain();
  double excess = 0;
  for (int i = 0; i < size_; ++i) excess += covariance_[i][i] - shock_[i] * shock_[i];
  steady_ = excess < kSteady;
}

}  // namespace patlab::stats
