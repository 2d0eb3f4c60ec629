#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "analysis/adapt_learner.h"
#include "analysis/adapt_log.h"
#include "stats/arima.h"

namespace patlab::analysis {

// Predicts one series, and flags the readings that break its trend.
class Trend {
 public:
  Trend(const Profile& profile, const Series& series, const AdaptRules& rules);

  // Leaves the score to the caller.
  AdaptPoint add(std::optional<double> reading);

  // Fitting costs far more than a reading, so the caller chooses the moment.
  bool wants_fit() const { return fed_ >= next_fit_; }
  void fit();

  double baseline() const { return baseline_ ? scale_.reading(baseline_->level) : 0; }
  // For how many readings, with few exceptions, it has been flagged.
  std::int64_t flagged_for() const { return flagged_for_; }
  // Takes the latest readings as the usual ones, and forgets the model.
  void start_over();

 private:
  struct Interval {
    double middle;
    double reach;
  };

  std::optional<Interval> predict() const;
  double deviation_floor(double level) const;
  bool drifts(double level) const;
  void feed(double level);

  Scale scale_;
  AdaptRules rules_;
  double z_;
  double least_reach_;
  std::optional<double> count_level_;  // Of a load: the level of a period with no snapshot.
  std::optional<Baseline> baseline_;
  std::optional<stats::Arima> model_;
  std::vector<double> history_;  // What the model was fed.
  std::deque<double> recent_;    // The latest levels, flagged or not.
  std::int64_t fed_ = 0;
  std::int64_t next_fit_;
  std::int64_t flagged_for_ = 0;
};

}  // namespace patlab::analysis
