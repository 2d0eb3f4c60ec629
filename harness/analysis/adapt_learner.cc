#include "analysis/adapt_learner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/text.h"

namespace patlab::analysis {
namespace {

constexpr std::size_t kMostReadings = 256;
constexpr std::int64_t kFewestPeriods = 5;
constexpr double kBriefShare = 0.8;  // With more calls than this in one snapshot, their length is unknown.

double variation_of(const PairPeriod& total) {
  const double mean = ratio(total.sum_ms, total.calls);
  return ratio(std::sqrt(std::max(0.0, ratio(total.squares, total.calls) - mean * mean)), mean);
}

// Each series's better place in the two rankings. Of equals, the one by count comes first.
std::vector<std::size_t> places_of(const std::vector<Series>& all) {
  std::vector<std::size_t> places(all.size(), 2 * all.size());
  const auto rank = [&](auto key, std::size_t turn) {
    std::vector<std::size_t> order(all.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return all[i].*key; });
    for (std::size_t i = 0; i < order.size(); ++i)
      places[order[i]] = std::min(places[order[i]], 2 * i + turn);
  };
  rank(&Series::calls, 0);
  rank(&Series::variation, 1);
  // Of a chain of functions that only pass the same calls on, the two ends say all there is to say.
  std::set<std::tuple<std::int64_t, double, double, std::string_view>> as_parent, as_child;
  const auto key = [](const Series& one, std::string_view name) {
    return std::tuple(one.calls, one.variation, one.baseline_ms, name);
  };
  for (const Series& one : all) {
    as_parent.insert(key(one, one.parent));
    as_child.insert(key(one, one.child));
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (as_child.contains(key(all[i], all[i].parent)) && as_parent.contains(key(all[i], all[i].child)))
      places[i] += 2 * all.size();
  }
  return places;
}

}  // namespace

Scale::Scale(const Profile& profile, Measure measure)
    : added_(to_ms(profile.snapshot) / (measure == Measure::kLoad ? to_seconds(profile.period) : 4)) {}

double Scale::level(double reading) const { return std::log(reading + added_); }

double Scale::reading(double level) const { return rounded(std::exp(level) - added_); }

Baseline Baseline::of(std::vector<double> levels) {
  std::ranges::sort(levels);
  const auto at = [&](double share) {
    return levels[std::lround(share * static_cast<double>(levels.size() - 1))];
  };
  return {at(0.5), std::max((at(0.84) - at(0.16)) / 2, at(0.84) - at(0.5))};
}

void Learner::Readings::add(double reading) {
  if (count++ % stride != 0) return;
  kept.push_back(static_cast<float>(reading));
  if (kept.size() < kMostReadings) return;
  for (std::size_t i = 0; i < kMostReadings / 2; ++i) kept[i] = kept[2 * i];
  kept.resize(kMostReadings / 2);
  stride *= 2;
}

void Learner::add(const CallTimer& timer, const CallPeriod& period) {
  if (period.lossy || (periods_ == 0 && period.pairs.empty())) return;
  ++periods_;
  settings_.period = period.span.length();
  settings_.frame_pointers = !timer.unwinds();
  if (timer.snapshot() > 0) settings_.snapshot = timer.snapshot();
  for (const PairPeriod& seen : period.pairs) {
    const CallTimer::Pair& pair = timer.pair(seen.pair);
    if (by_pair_.size() <= seen.pair) by_pair_.resize(seen.pair + 1);
    if (by_pair_[seen.pair] == nullptr) {
      const Callee& child = timer.callee(pair.child);
      const Series series{.parent = printable(timer.callee(pair.parent).name),
                          .child = printable(child.name),
                          .kind = child.kind,
                          .probe = child.probe,
                          .binary = child.binary,
                          .build_id = child.build_id};
      by_pair_[seen.pair] = &tallies_.try_emplace({series.name(), series.kind}, Tally{series}).first->second;
    }
    Tally& tally = *by_pair_[seen.pair];
    for (const std::uint32_t syscall : pair.syscalls) {
      const std::string& name = timer.callee(syscall).name;
      if (std::ranges::count(tally.series.syscalls, name) == 0) tally.series.syscalls.push_back(name);
    }
    tally.total.calls += seen.calls;
    tally.total.brief += seen.brief;
    tally.total.sum_ms += seen.sum_ms;
    tally.total.squares += seen.squares;
    tally.loads.add(period.reading(&seen, Measure::kLoad).value_or(0));
    if (seen.calls == 0) continue;
    ++tally.periods_called;
    tally.durations.add(period.reading(&seen, Measure::kDuration).value_or(0));
  }
}

bool Learner::is_regular(const Tally& tally) const {
  return tally.regular || (tally.periods_called >= kFewestPeriods && 4 * tally.periods_called >= periods_);
}

void Learner::next_run() {
  for (auto& [name, tally] : tallies_) {
    tally.regular = is_regular(tally);
    if (std::exchange(tally.periods_called, 0) > 0) tally.periods_before += periods_;
  }
  by_pair_.clear();
  periods_ = 0;
}

Series Learner::describe(const Tally& tally, const Profile& profile) const {
  Series series = tally.series;
  series.calls = tally.total.calls;
  series.variation = rounded(variation_of(tally.total));
  std::ranges::sort(series.syscalls);
  std::vector<double> readings(tally.durations.kept.begin(), tally.durations.kept.end());
  if (ratio(tally.total.brief, tally.total.calls) > kBriefShare) {
    series.measure = Measure::kLoad;
    series.probe.clear();  // On so short a function a probe would cost more than the calls.
    const std::int64_t periods = tally.periods_before + (tally.periods_called > 0 ? periods_ : 0);
    readings.assign(tally.loads.kept.begin(), tally.loads.kept.end());
    readings.resize(readings.size() +
                    std::max<std::int64_t>(0, periods - tally.loads.count) / tally.loads.stride);
  }
  const Scale scale(profile, series.measure);
  for (double& reading : readings) reading = scale.level(reading);
  const Baseline baseline = Baseline::of(readings);
  series.baseline_ms = scale.reading(baseline.level);
  series.spread = rounded(baseline.spread);
  return series;
}

Profile Learner::profile(const Cutoff& cutoff) const {
  Profile profile = settings_;
  profile.pairs_seen = std::ssize(tallies_);
  std::vector<Series> all;
  for (const auto& [name, tally] : tallies_) {
    if (is_regular(tally)) all.push_back(describe(tally, profile));
  }
  if (tallies_.empty())
    fail("no snapshot showed one function calling another; the program ran too briefly, or has no stacks");
  if (all.empty()) {
    fail(
        "none of the {} pairs was called in {} periods and in a quarter of them; run for longer, or change "
        "--period-ms",
        tallies_.size(), kFewestPeriods);
  }
  const std::vector<std::size_t> places = places_of(all);
  std::vector<std::size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return places[i]; });
  const auto wanted = std::max<std::int64_t>(
      cutoff.at_least,
      std::llround(std::ceil(cutoff.share * static_cast<double>(profile.pairs_seen) - 1e-9)));
  for (const std::size_t i : order) {
    if (std::ssize(profile.series) < std::min(wanted, kMostSeries) ||
        std::ranges::count(cutoff.functions, all[i].child) > 0)
      profile.series.push_back(all[i]);
  }
  return profile;
}

}  // namespace patlab::analysis
