#include "analysis/adapt_trend.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace patlab::analysis {
namespace {

constexpr std::int64_t kFirstFit = 20;  // Readings. Until then the baseline is the forecast.
constexpr std::int64_t kLongestBetweenFits = 160;
constexpr std::size_t kHistory = 200;
constexpr std::size_t kRecent = 20;
constexpr std::ptrdiff_t kDriftWindow = 5;
constexpr double kDriftDeviation = 0.6;  // Of the median of that many readings, over that of one.

}  // namespace

Trend::Trend(const Profile& profile, const Series& series, const AdaptRules& rules)
    : scale_(profile, series.measure),
      rules_(rules),
      z_(stats::normal_bound(rules.confidence)),
      least_reach_(std::log1p(rules.min_change)),
      next_fit_(kFirstFit) {
  if (series.measure == Measure::kLoad) count_level_ = scale_.level(0);
  if (series.baseline_ms > 0 || series.spread > 0)
    baseline_ = {scale_.level(series.baseline_ms), series.spread};
}

// A load counts snapshots, and so varies by chance at least as a Poisson count does.
double Trend::deviation_floor(double level) const {
  return count_level_ ? std::exp(-std::max(0.0, level - *count_level_) / 2) : 0;
}

std::optional<Trend::Interval> Trend::predict() const {
  if (!model_ && (!baseline_ || rules_.published)) return std::nullopt;
  const stats::Forecast next =
      model_ ? model_->forecast() : stats::Forecast{baseline_->level, baseline_->spread};
  // Student's t to the first order, for a deviation that is itself an estimate.
  const double bound = model_ ? z_ * (1 + (z_ * z_ + 1) / (4 * model_->observations())) : z_;
  return Interval{next.mean,
                  std::max(least_reach_, bound * std::max(next.deviation, deviation_floor(next.mean)))};
}

// Both this reading and most of the latest lie too far from the baseline for chance.
bool Trend::drifts(double level) const {
  if (!baseline_ || std::ssize(recent_) < kDriftWindow) return false;
  const double deviation = std::max(kDriftDeviation * baseline_->spread, deviation_floor(baseline_->level));
  const auto beyond = [&, limit = std::max(least_reach_, z_ * deviation)](double other) {
    const double change = level > baseline_->level ? other - baseline_->level : baseline_->level - other;
    return change > limit;
  };
  return (level > baseline_->level || rules_.both_ways) && beyond(level) &&
         2 * std::count_if(recent_.end() - kDriftWindow, recent_.end(), beyond) > kDriftWindow;
}

AdaptPoint Trend::add(std::optional<double> reading) {
  AdaptPoint point{reading};
  const std::optional<Interval> next = predict();
  if (next) {
    point.band = {scale_.reading(next->middle), scale_.reading(next->middle - next->reach),
                  scale_.reading(next->middle + next->reach)};
  }
  if (!reading) {
    // A gap widens the interval, which must not let in a step that is still there.
    if (flagged_for_ == 0 && fed_ > 0) feed(std::numeric_limits<double>::quiet_NaN());
    return point;
  }
  const double level = scale_.level(*reading);
  recent_.push_back(level);
  if (recent_.size() > kRecent) recent_.pop_front();
  if (next && std::abs(level - next->middle) > next->reach)
    point.flag = level > next->middle ? Flag::kSlower : Flag::kFaster;
  if (!rules_.published && next && baseline_) {
    // After a drift the model may be the one that is wrong.
    if (std::abs(level - baseline_->level) < std::abs(next->middle - baseline_->level))
      point.flag = Flag::kUsual;
    if (point.flag != Flag::kSlower && drifts(level)) point.flag = Flag::kDrift;
  }
  flagged_for_ = point.flag != Flag::kUsual ? flagged_for_ + 1 : flagged_for_ * 3 / 4;
  if (rules_.published || point.flag == Flag::kUsual) feed(level);
  return point;
}

void Trend::feed(double level) {
  if (history_.size() == kHistory) history_.erase(history_.begin());
  history_.push_back(level);
  if (model_) model_->update(level);
  if (!std::isnan(level)) ++fed_;
}

void Trend::fit() {
  next_fit_ = fed_ + std::min(fed_, kLongestBetweenFits);
  // Two differences would carry a slope on for ever.
  if (auto chosen = stats::Arima::choose(history_, rules_.published ? 2 : 1)) model_ = chosen;
  if (!baseline_) baseline_ = Baseline::of({recent_.begin(), recent_.end()});
}

void Trend::start_over() {
  baseline_ = Baseline::of({recent_.begin(), recent_.end()});
  model_.reset();
  history_.clear();
  fed_ = flagged_for_ = 0;
  next_fit_ = kFirstFit;
}

}  // namespace patlab::analysis
