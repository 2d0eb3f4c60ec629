#include "stats/arima.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "base/json.h"
#include "testing/paths.h"

namespace patlab::stats {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

constexpr double kGap = std::numeric_limits<double>::quiet_NaN();

std::vector<double> values_of(const Json& list) {
  std::vector<double> values;
  for (const Json& value : list) values.push_back(value.is_null() ? kGap : value.get<double>());
  return values;
}

// The shocks have a deviation of 1. `ci/bench/arima.py reference` made the file with statsmodels 0.13.5.
TEST(Arima, AgreesWithStatsmodels) {
  constexpr double kTolerance = 0.002;
  const Json cases = read_json(testing::source_dir() / "harness/stats/arima_reference.json");
  ASSERT_EQ(cases.size(), 12U);
  for (const Json& theirs : cases) {
    SCOPED_TRACE(theirs["order"].dump());
    const std::vector<double> series = values_of(theirs["series"]);
    Arima model = Arima::fit(series, {theirs["order"][0], theirs["order"][1], theirs["order"][2]}).value();
    EXPECT_THAT(model.ar(), Pointwise(DoubleNear(kTolerance), values_of(theirs["ar"])));
    EXPECT_THAT(model.ma(), Pointwise(DoubleNear(kTolerance), values_of(theirs["ma"])));
    EXPECT_NEAR(model.mean(), theirs["mean"], kTolerance);
    EXPECT_NEAR(model.variance(), theirs["variance"], kTolerance);
    EXPECT_NEAR(model.log_likelihood(), theirs["log_likelihood"], kTolerance);
    for (int step = 0; step < 5; ++step) {
      EXPECT_NEAR(model.forecast(step + 1).mean, theirs["forecasts"][step], kTolerance);
      EXPECT_NEAR(model.forecast(step + 1).deviation, theirs["deviations"][step], kTolerance);
    }
    for (const double value : values_of(theirs["later"])) model.update(value);
    EXPECT_NEAR(model.forecast().mean, theirs["later_forecast"], kTolerance);
    EXPECT_NEAR(model.forecast().deviation, theirs["later_deviation"], kTolerance);
    EXPECT_NEAR(kpss(series), theirs["kpss"], 1e-5);
  }
}

TEST(Arima, ChoosesTheOrderThatMadeTheSeries) {
  const auto found = [](ArimaOrder order, double ar, double ma) {
    int right = 0;
    for (int seed = 0; seed < 20; ++seed) {
      std::mt19937_64 random(seed);
      std::vector<double> series;
      double shock = 0, value = 0, sum = 0;
      for (int i = 0; i < 300; ++i) {
        const double before = std::exchange(shock, std::normal_distribution()(random));
        value = ar * value + shock + ma * before;
        series.push_back(order.d == 0 ? value : sum += value);
      }
      right += Arima::choose(series).value().order() == order ? 1 : 0;
    }
    return right;
  };
  EXPECT_GE(found({0, 0, 0}, 0, 0), 15);
  EXPECT_GE(found({1, 0, 0}, 0.5, 0), 15);
  EXPECT_GE(found({0, 0, 1}, 0, 0.7), 15);
  EXPECT_GE(found({0, 1, 1}, 0, -0.6), 15);
}

TEST(Arima, AConstantSeriesIsForecastExactly) {
  const std::vector<double> constant(30, 0.1);
  for (const auto& model :
       {Arima::choose(constant), Arima::fit(constant, {1, 0, 1}), Arima::fit(constant, {1, 1, 1})}) {
    EXPECT_EQ(model.value().forecast().mean, 0.1);
    EXPECT_EQ(model.value().forecast().deviation, 0);
  }
}

TEST(Arima, AShortSeriesGetsASmallModelOrNone) {
  for (const std::vector<double>& series :
       {std::vector<double>{}, {1}, {1, 2, 4}, {kGap, kGap, kGap, kGap, kGap}})
    EXPECT_FALSE(Arima::choose(series));
  EXPECT_FALSE(Arima::fit(std::vector<double>{1, 3, 2, 4, 1, 3}, {2, 0, 2}));
  const Arima model = Arima::choose(std::vector<double>{1, 3, 3, 1}).value();
  EXPECT_EQ(model.order(), ArimaOrder{});
  EXPECT_DOUBLE_EQ(model.forecast().mean, 2);
  EXPECT_DOUBLE_EQ(model.forecast().deviation, 1);
}

TEST(Arima, AGapWidensTheForecastOfARandomWalk) {
  // Steps of 1, -1, then 2 over four periods, then 1: each is one deviation.
  Arima walk = Arima::fit(std::vector<double>{kGap, 0, 1, 0, kGap, kGap, kGap, 2, 3}, {0, 1, 0}).value();
  EXPECT_DOUBLE_EQ(walk.variance(), 1);
  for (int gap = 0; gap < 3; ++gap) walk.update(kGap);
  EXPECT_DOUBLE_EQ(walk.forecast().mean, 3);
  EXPECT_DOUBLE_EQ(walk.forecast().deviation, 2);
}

TEST(Arima, TheBoundIsTheNormalQuantile) { EXPECT_NEAR(normal_bound(0.95), 1.959964, 1e-6); }

}  // namespace
}  // namespace patlab::stats
