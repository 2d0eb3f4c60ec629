#pragma once

#include <array>
#include <span>

namespace patlab::stats {

struct ArimaOrder {
  static constexpr int kMostLags = 3;
  static constexpr int kMostDifferences = 2;

  int p = 0;
  int d = 0;
  int q = 0;

  bool operator==(const ArimaOrder&) const = default;
};

// The Kalman filter of an ARIMA process with a mean of zero and shocks of variance one. Its state is the d
// sums, then the ARMA part in Harvey's form.
class ArimaFilter {
 public:
  using Lags = std::array<double, ArimaOrder::kMostLags>;

  // `first` are the d values before those to filter. The ARMA part starts in its stationary distribution.
  ArimaFilter(ArimaOrder order, const Lags& ar, const Lags& ma, std::span<const double> first);

  // Of the next value.
  double mean() const { return observe(state_); }
  double variance() const { return variance_; }

  // Moves on by one value, which is NaN if it is missing.
  void add(double value);

 private:
  static constexpr int kMostStates = ArimaOrder::kMostDifferences + ArimaOrder::kMostLags + 1;
  using Vector = std::array<double, kMostStates>;
  using Matrix = std::array<Vector, kMostStates>;

  double observe(const Vector& vector) const;
  void advance(Vector& vector) const;
  void advance_covariance();
  void find_gain();

  int sums_;
  int size_;
  Vector ar_{};
  Vector shock_{};
  Vector state_{};
  Matrix covariance_{};
  Vector gain_{};
  double variance_ = 1;
  bool steady_ = false;  // The covariance has stopped changing.
};

}  // namespace patlab::stats
