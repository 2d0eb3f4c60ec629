#include "analysis/adapt_follower.h"

#include <algorithm>
#include <iterator>
#include <ranges>

#include "base/text.h"

namespace patlab::analysis {

Follower::Follower(const CallTimer& timer, const Profile& profile, const AdaptRules& rules)
    : timer_(timer), series_(profile.series), controller_(profile, rules) {
  for (std::size_t i = 0; i < series_.size(); ++i) {
    by_name_.insert({{series_[i].parent, series_[i].child}, i});
    if (!series_[i].build_id.empty() && !series_[i].binary.empty())
      builds_.emplace(series_[i].binary, series_[i].build_id);
  }
}

std::vector<std::size_t> Follower::series_of(const CallTimer::Pair& pair) {
  const Callee& child = timer_.callee(pair.child);
  if (const auto learned = builds_.extract(child.binary); learned && learned.mapped() != child.build_id)
    stale_.push_back(child.binary + kAnotherBuild);
  std::vector<std::size_t> found;
  const auto [first, last] =
      by_name_.equal_range({printable(timer_.callee(pair.parent).name), printable(child.name)});
  for (const auto& [names, i] : std::ranges::subrange(first, last)) {
    if (series_[i].kind == child.kind) found.push_back(i);
  }
  return found;
}

AdaptStep Follower::step(const CallPeriod& period) {
  std::vector<std::optional<double>> readings;
  readings.reserve(series_.size());
  for (const Series& series : series_) readings.push_back(period.reading(nullptr, series.measure));
  for (const PairPeriod& seen : period.pairs) {
    if (by_pair_.size() <= seen.pair) by_pair_.resize(seen.pair + 1);
    auto& followed = by_pair_[seen.pair];
    if (!followed) followed = series_of(timer_.pair(seen.pair));
    for (const std::size_t i : *followed) readings[i] = period.reading(&seen, series_[i].measure);
  }
  AdaptStep step = controller_.step(period.span.end, readings);
  std::ranges::move(stale_, std::back_inserter(step.stale));
  stale_.clear();
  return step;
}

}  // namespace patlab::analysis
