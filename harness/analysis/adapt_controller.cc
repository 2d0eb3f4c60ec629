#include "analysis/adapt_controller.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"

namespace patlab::analysis {
namespace {

// A period without a call says nothing, but so many in a row say that the trouble is over.
constexpr std::int64_t kGapThatCalms = 8;
// Fits are spread over about so many periods.
constexpr std::size_t kFitPeriods = 10;

}  // namespace

Controller::Controller(const Profile& profile, const AdaptRules& rules) : rules_(rules) {
  followed_.reserve(profile.series.size());
  for (const Series& series : profile.series) followed_.push_back({series, Trend(profile, series, rules)});
}

AdaptStep Controller::step(Nanos end, std::span<const std::optional<double>> readings) {
  AdaptStep step{end};
  step.points.reserve(followed_.size());
  std::size_t fits = followed_.size() / kFitPeriods + 1;
  for (std::size_t i = 0; i < followed_.size(); ++i) {
    Followed& followed = followed_[i];
    AdaptPoint& point = step.points.emplace_back(followed.trend.add(readings[i]));
    score(followed, point);
    point.score = std::round(followed.score * 1000) / 1000;
    if (fits > 0 && followed.trend.wants_fit()) {
      followed.trend.fit();
      --fits;
    }
  }
  decide(step);
  look_for_staleness(step);
  return step;
}

void Controller::score(Followed& followed, const AdaptPoint& point) const {
  followed.gap = point.reading ? 0 : followed.gap + 1;
  if (!point.reading && followed.gap < kGapThatCalms) return;
  const bool anomaly =
      point.flag != Flag::kUsual && (point.flag != Flag::kFaster || rules_.both_ways || rules_.published);
  followed.score = rules_.beta * (anomaly ? 1 : 0) + (1 - rules_.beta) * followed.score;
}

std::string Controller::why_on(const Followed& followed, const AdaptPoint& point) const {
  const AdaptPoint::Band band = point.band.value_or(AdaptPoint::Band{});
  const std::string cause =
      point.flag == Flag::kDrift
          ? fmt::format("has drifted from the baseline of {}", format_number(followed.trend.baseline()))
          : fmt::format("is {} the forecast of {} ({} to {})",
                        point.flag == Flag::kFaster ? "below" : "above", format_number(band.forecast),
                        format_number(band.low), format_number(band.high));
  return fmt::format("{} {} {}; the score {:.2f} is above {}", format_number(point.reading.value_or(0)),
                     followed.series.unit(), cause, followed.score, rules_.on);
}

void Controller::decide(AdaptStep& step) {
  const double off = rules_.published ? rules_.on : rules_.off;
  for (std::size_t i = 0; i < followed_.size(); ++i) {
    Followed& followed = followed_[i];
    if (!tracing_) followed.founder = followed.score >= rules_.beta;
    if (!followed.on && followed.score > rules_.on) {
      followed.on = true;
      followed.founder |= !tracing_;
      step.switches.push_back({i, true, why_on(followed, step.points[i])});
    } else if (followed.on && followed.score < off) {
      followed.on = followed.founder = false;
      step.switches.push_back({i, false, fmt::format("the score {:.2f} is below {}", followed.score, off)});
    }
  }
  // Tracing slows the program, and would so keep itself on. What is slow without it soon comes on again.
  const auto keeps_it_on = [&](const Followed& one) { return one.on && (one.founder || rules_.published); };
  const bool was_tracing = std::exchange(tracing_, std::ranges::any_of(followed_, keeps_it_on));
  if (tracing_ || !was_tracing || rules_.published) return;
  for (std::size_t i = 0; i < followed_.size(); ++i) {
    followed_[i].score = 0;
    if (std::exchange(followed_[i].on, false))
      step.switches.push_back(
          {i, false, "it changed only under tracing, and what started that has recovered"});
  }
}

void Controller::look_for_staleness(AdaptStep& step) {
  std::size_t unseen = 0;
  for (std::size_t i = 0; i < followed_.size(); ++i) {
    Followed& followed = followed_[i];
    followed.unseen = step.points[i].reading.value_or(0) > 0 ? 0 : followed.unseen + 1;
    unseen += followed.unseen >= rules_.stale_after ? 1 : 0;
    Trend& trend = followed.trend;
    if (trend.flagged_for() < rules_.stale_after) continue;
    const double before = trend.baseline();
    trend.start_over();
    step.stale.push_back(fmt::format(
        "{} has stayed near {} {}, not {}, for {} periods; that is now its baseline", followed.series.name(),
        format_number(trend.baseline()), followed.series.unit(), format_number(before), rules_.stale_after));
  }
  const bool most_unseen = 2 * unseen > followed_.size();
  if (most_unseen && !said_unseen_) {
    step.stale.push_back(fmt::format("{} of the {} series have not been called for {} periods", unseen,
                                     followed_.size(), rules_.stale_after));
  }
  said_unseen_ = most_unseen;
}

}  // namespace patlab::analysis
