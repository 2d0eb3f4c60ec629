#include "analysis/adapt_controller.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <random>

namespace patlab::analysis {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using Readings = std::vector<std::optional<double>>;

struct Outcome {
  std::vector<std::string> switches;  // "PERIOD on|off SERIES"
  std::vector<std::string> reasons, stale;
  std::vector<AdaptStep> steps;
};

// Series with a baseline of 10 ms. `shape` gives a period's readings, which then get `noise`.
Outcome follow(int periods, const std::function<Readings(int)>& shape, const AdaptRules& rules = {},
               double noise = 0.03, int seed = 1) {
  Profile profile;
  profile.series.assign(shape(0).size(), {.parent = "a", .child = "b", .baseline_ms = 10, .spread = noise});
  Controller controller(profile, rules);
  std::mt19937_64 random(seed);
  Outcome outcome;
  for (int period = 0; period < periods; ++period) {
    Readings readings = shape(period);
    for (auto& reading : readings) {
      if (reading) *reading *= std::exp(noise * std::normal_distribution()(random));
    }
    const AdaptStep& step = outcome.steps.emplace_back(controller.step(period, readings));
    for (const auto& [series, on, reason] : step.switches) {
      outcome.switches.push_back(fmt::format("{} {} {}", period, on ? "on" : "off", series));
      outcome.reasons.push_back(reason);
    }
    outcome.stale.insert(outcome.stale.end(), step.stale.begin(), step.stale.end());
  }
  return outcome;
}

Readings step_at_50(int period) { return {period >= 50 && period < 150 ? 30 : 10}; }
Readings drift_from_50(int period) {
  return {period >= 50 && period < 250 ? 10 * std::pow(1.01, period - 50) : 10};
}

TEST(AdaptController, AStepIsTracedFromItsFourthReadingToTheFourthAfterIt) {
  const Outcome outcome = follow(200, step_at_50, {}, 0);
  EXPECT_THAT(outcome.switches, ElementsAre("53 on 0", "153 off 0"));
  // (10 + 0.25) / 1.5 - 0.25 and (10 + 0.25) * 1.5 - 0.25; 0.75 to the fourth.
  EXPECT_THAT(outcome.reasons,
              ElementsAre("30 ms is above the forecast of 10 (6.58 to 15.1); the score 0.68 is above 0.6",
                          "the score 0.32 is below 0.35"));
  EXPECT_EQ(outcome.steps[50].points[0].score, 0.25);
  EXPECT_EQ(outcome.steps[51].points[0].score, 0.438);
  EXPECT_EQ(outcome.steps[52].points[0].score, 0.578);
}

TEST(AdaptController, AsPublishedItAbsorbsAStepAndFollowsADrift) {
  const Outcome step = follow(150, step_at_50, {.published = true});
  ASSERT_THAT(step.switches, ElementsAre("53 on 0", HasSubstr("off")));
  EXPECT_LT(std::stoi(step.switches[1]), 100);
  EXPECT_THAT(follow(250, drift_from_50, {.published = true}).switches, IsEmpty());
}

TEST(AdaptController, ADriftIsTestedAgainstTheBaseline) {
  const Outcome outcome = follow(350, drift_from_50);
  ASSERT_THAT(outcome.switches, ElementsAre(HasSubstr("on"), "253 off 0"));
  // It has grown by 51% after 42 periods.
  EXPECT_NEAR(std::stoi(outcome.switches[0]), 96, 5);
  EXPECT_THAT(outcome.reasons[0], HasSubstr("has drifted from the baseline of 10"));
}

TEST(AdaptController, ASpikeSurprisesOnlyThePublishedModelTwice) {
  const auto flagged = [](const AdaptRules& rules) {
    const auto wander = [](int period) { return 10 + 2 * std::sin(period / 10.0); };
    const Outcome outcome =
        follow(120, [&](int i) { return Readings{i == 100 ? 80 : wander(i)}; }, rules, 0.01);
    return std::ranges::count_if(outcome.steps,
                                 [](const auto& step) { return step.points[0].flag != Flag::kUsual; });
  };
  EXPECT_EQ(flagged({}), 1);
  EXPECT_GE(flagged({.published = true}), 2);
}

TEST(AdaptController, NoiseAndSpikesSwitchNothing) {
  for (int seed = 0; seed < 10; ++seed) {
    const auto spiky = [](int period) { return Readings{period % 17 == 0 ? 90 : 10}; };
    EXPECT_THAT(follow(300, spiky, {}, 0.25, seed).switches, IsEmpty()) << seed;
  }
}

TEST(AdaptController, GapsNeitherHideAStepNorKeepTracingOn) {
  const auto rare = [](int i) { return i % 3 != 0 || i > 90 ? Readings(1) : step_at_50(i); };
  // Readings at 51, 54, 57 and 60; the last at 90, and the score falls from the eighth period after it.
  EXPECT_THAT(follow(120, rare).switches, ElementsAre("60 on 0", "101 off 0"));
}

TEST(AdaptController, FasterCallsCountOnlyIfAsked) {
  const auto faster = [](int period) { return Readings{period >= 50 ? 3 : 10}; };
  EXPECT_THAT(follow(80, faster).switches, IsEmpty());
  EXPECT_THAT(follow(80, faster, {.both_ways = true}).switches, ElementsAre("53 on 0"));
}

TEST(AdaptController, WhatTracingSlowsDoesNotKeepItOn) {
  const auto slowed = [](int i) { return Readings{step_at_50(i)[0], i > 53 && i < 156 ? 30 : 10}; };
  EXPECT_THAT(follow(200, slowed).switches, ElementsAre("53 on 0", "57 on 1", "153 off 0", "153 off 1"));
  const auto lasting = [](int i) { return Readings{step_at_50(i)[0], i > 53 ? 30 : 10}; };
  EXPECT_EQ(follow(200, lasting).switches.back(), "157 on 1");
}

TEST(AdaptController, AChangeThatStaysMakesTheProfileStale) {
  const Outcome outcome = follow(150, step_at_50, {.stale_after = 40}, 0);
  EXPECT_THAT(outcome.stale,
              ElementsAre("a > b has stayed near 30 ms, not 10, for 40 periods; that is now its baseline"));
  EXPECT_THAT(outcome.switches, ElementsAre("53 on 0", "93 off 0"));
}

TEST(AdaptController, SoDoCallsThatHaveGone) {
  const auto gone = [](int i) { return i < 10 ? Readings{10, 10, 10} : Readings{10, {}, {}}; };
  EXPECT_THAT(follow(100, gone, {.stale_after = 40}).stale,
              ElementsAre("2 of the 3 series have not been called for 40 periods"));
}

TEST(AdaptController, ASeriesWithoutABaselineTakesItFromItsFirstReadings) {
  Controller controller({.series = {{.parent = "a", .child = "b"}}}, {});
  std::vector<int> switched;
  for (int period = 0; period < 60; ++period) {
    const AdaptStep step = controller.step(period, step_at_50(period));
    EXPECT_EQ(step.points[0].band.has_value(), period >= 20);
    if (!step.switches.empty()) switched.push_back(period);
  }
  EXPECT_THAT(switched, ElementsAre(53));
}

}  // namespace
}  // namespace patlab::analysis
