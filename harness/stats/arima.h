#pragma once

#include <optional>
#include <span>

#include "stats/arima_filter.h"

namespace patlab::stats {

struct Forecast {
  double mean = 0;
  double deviation = 0;
};

// An ARIMA(p,d,q) model, fitted by exact maximum likelihood. It has a mean only where d is 0. In a series,
// NaN is a gap.
class Arima {
 public:
  // Nothing if the series has fewer values than twice the parameters.
  static std::optional<Arima> fit(std::span<const double> series, ArimaOrder order);

  // Takes d from KPSS tests at 5%, then adds lags one at a time for as long as the BIC falls.
  static std::optional<Arima> choose(std::span<const double> series,
                                     int most_differences = ArimaOrder::kMostDifferences);

  // Of the value that many steps after the last.
  Forecast forecast(int steps = 1) const;

  // Appends a value or a gap. The parameters stay as they are.
  void update(double value) { filter_.add(value - mean_); }

  ArimaOrder order() const { return order_; }
  std::span<const double> ar() const { return std::span(ar_).first(order_.p); }
  std::span<const double> ma() const { return std::span(ma_).first(order_.q); }
  double mean() const { return mean_; }
  double variance() const { return variance_; }  // Of the shocks.
  double log_likelihood() const { return log_likelihood_; }
  int observations() const { return observations_; }
  double bic() const;

 private:
  class Likelihood;

  Arima(ArimaOrder order, const ArimaFilter::Lags& ar, const ArimaFilter::Lags& ma, double mean,
        std::span<const double> first)
      : order_(order), ar_(ar), ma_(ma), mean_(mean), filter_(order, ar, ma, first) {}

  ArimaOrder order_;
  ArimaFilter::Lags ar_;
  ArimaFilter::Lags ma_;
  double mean_;
  ArimaFilter filter_;
  double variance_ = 0;
  double log_likelihood_ = 0;
  int observations_ = 0;
};

// The KPSS statistic for stationarity around a level, with Schwert's short lag. Gaps are left out.
double kpss(std::span<const double> series);

// The z within which, to either side, a normal variable lies with this chance.
double normal_bound(double confidence);

}  // namespace patlab::stats
