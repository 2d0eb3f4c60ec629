#include "loop/twins.h"

#include <gmock/gmock.h>

#include "loop/check.h"

namespace patlab::loop {
namespace {

Twins twins_of(const std::string& pattern, const std::string& variant,
               const std::vector<std::string>& forms = {}) {
  static const judge::Oracles kOracles;
  return {kOracles.of(pattern), select_cases(kOracles, {{pattern}, {variant}, forms}).front()};
}

TEST(Twins, TheControlFollowsEveryChangeButTheCause) {
  Twins twins = twins_of("thread-swamping", "induced");
  twins.set("threads", 7);
  twins.set("duration_ms", 2000);
  EXPECT_EQ(twins.chosen().parameters.at("threads"), 7);
  EXPECT_EQ(twins.opposite()->parameters.at("threads"), 0);
  EXPECT_EQ(twins.opposite()->parameters.at("duration_ms"), 2000);
}

TEST(Twins, AControlIsOfTheSameForm) {
  EXPECT_EQ(twins_of("oom-kill", "induced", {"cgroup"}).opposite()->label(), "control-cgroup");
  EXPECT_EQ(twins_of("oom-kill", "near-miss", {"signal"}).opposite()->label(), "induced-global");
  EXPECT_FALSE(twins_of("critical-path", "induced", {"disk"}).opposite());
}

TEST(Twins, AHeldCauseHasNoPauseThatWasNotAskedFor) {
  Twins twins = twins_of("long-sleep", "control");
  twins.set("tail_ms", 70);
  twins.keep_cause_going();
  EXPECT_EQ(twins.opposite()->parameters.at("lead_ms"), 0);
  EXPECT_EQ(twins.opposite()->parameters.at("tail_ms"), 70);
  EXPECT_EQ(twins.chosen().parameters.at("lead_ms"), 300);
}

TEST(Twins, TheTellingWitnessIsBoundedFromBothSides) {
  const Twins twins = twins_of("asymmetric-contention", "induced");
  EXPECT_EQ(telling_witness(twins.chosen(), *twins.opposite()), "skew");
}

}  // namespace
}  // namespace patlab::loop
