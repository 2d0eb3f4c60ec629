#include <fmt/core.h>
#include <gtest/gtest.h>

#include "detect/testing.h"
#include "testing/schedule.h"

namespace patlab::detect {
namespace {

using testing::Schedule;

std::string verdict(const Schedule& schedule, const std::string& pattern = "cpu-throttling") {
  return brief(diagnose_text(pattern, schedule.text()));
}

// Thread 7 has CPU 0 for the first `used` ms of every 100, and then `other` has it.
Schedule bursts(double used, int other, int periods = 10, Schedule::Leaves leaves = Schedule::kPreempted,
                Schedule schedule = {}) {
  for (int now = 0; now < 100 * periods; now += 100)
    schedule.run(now, 0, 7).run(now + used, 0, other, leaves);
  return schedule.run(100 * periods, 0, 7);
}

Schedule with_realtime(int tid, int other) {
  return bursts(20, other, 10, Schedule::kPreempted, Schedule().declare(tid, {.priority = 50}));
}

// A timer of its own on CPU 1, from `first` on.
Schedule with_timer(Schedule schedule, double first, double period = 100, int wakes = 0) {
  for (int i = 0; first + i * period < 1000; ++i) {
    const double now = first + i * period;
    schedule.event(now, 1, "timer_hrtimer_expire_entry hrtimer=77 now=0");
    if (wakes != 0) schedule.wake(now, 1, wakes, 1);
    schedule.event(now, 1, "timer_hrtimer_expire_exit hrtimer=77");
  }
  return schedule;
}

TEST(CpuThrottling, AReadyThreadIsKeptOffAnIdleCpu) {
  const Diagnosis diagnosis = diagnose_text("cpu-throttling", bursts(20, 0).text());
  EXPECT_EQ(brief(diagnosis), "20.0 ms..1.00 s by thread t7 (7) on thread t7 (7) lost 800 ms");
  EXPECT_EQ(evidence(diagnosis, "stops"), 10);
  EXPECT_EQ(evidence(diagnosis, "longest_stop_ms"), 80);
}

TEST(CpuThrottling, AThreadThatSleepsAsLongIsNotStopped) {
  EXPECT_EQ(verdict(bursts(20, 0, 10, Schedule::kAsleep)), "quiet");
}

TEST(CpuThrottling, FewStopsOrShortOnesDoNoHarm) {
  EXPECT_EQ(verdict(bursts(20, 0, 3)), "quiet");
  EXPECT_EQ(verdict(bursts(90, 0, 40)), "quiet");
}

TEST(CpuThrottling, RealTimeThreadsHaveNoQuota) { EXPECT_EQ(verdict(with_realtime(7, 0)), "quiet"); }

TEST(CpuThrottling, AnIdleCpuThatIsSlowToWakeStopsNobody) {
  Schedule schedule = bursts(20, 0, 10, Schedule::kAsleep);
  for (int now = 30; now < 1000; now += 100) schedule.timer(now, 0, 7);
  EXPECT_EQ(verdict(schedule), "quiet");
}

// The timer's first expiry gives no period, so the stops count from the one that ends at 199 ms.
TEST(CpuThrottling, OnABusyCpuThePeriodTimerTells) {
  EXPECT_EQ(verdict(with_timer(bursts(20, 8), 99)),
            "120 ms..999 ms by thread t7 (7) on thread t7 (7) lost 711 ms");
  EXPECT_EQ(verdict(bursts(20, 8)), "quiet");
}

TEST(CpuThrottling, ADebtIsPaidOverSeveralPeriods) {
  Schedule schedule;
  for (const int now : {0, 100, 200, 500, 600}) schedule.run(now, 0, 7).run(now + 20, 0, 8);
  EXPECT_EQ(verdict(with_timer(schedule.run(700, 0, 7), 99)),
            "120 ms..699 ms by thread t7 (7) on thread t7 (7) lost 516 ms");
}

TEST(CpuThrottling, OtherTimersDoNot) {
  EXPECT_EQ(verdict(with_timer(bursts(20, 8), 50)), "quiet");
  EXPECT_EQ(verdict(with_timer(bursts(20, 8), 3, 4)), "quiet");
  EXPECT_EQ(verdict(with_timer(bursts(20, 8), 99, 100, 30)), "quiet");
}

TEST(CpuThrottling, ALongQueueOrARealTimeHogExplainsTheWait) {
  std::vector<int> crowd;
  for (int tid = 10; tid < 35; ++tid) crowd.push_back(tid);
  EXPECT_EQ(verdict(with_timer(Schedule().rotate(0, 1000, 0, crowd), 99)), "quiet");
  EXPECT_EQ(verdict(with_timer(with_realtime(8, 8), 99)), "quiet");
}

// Thread 9 wakes 30 ms into each period, and runs for 1 ms in the next, after 7 has had 1 ms.
Schedule late_sibling(int other) {
  Schedule schedule;
  schedule.declare(7, {.parent = 5}).declare(9, {.parent = 5}).run(0, 0, 7);
  for (int now = 0; now < 1000; now += 100) {
    schedule.run(now + 20, 0, other).timer(now + 30, 0, 9).run(now + 100, 0, 7).run(now + 101, 0, 9);
    schedule.run(now + 102, 0, 7, Schedule::kAsleep);
  }
  return schedule;
}

Schedule with_light_sibling(int other) { return with_timer(late_sibling(other), 99); }

TEST(CpuThrottling, ALightSiblingIsAVictimButNoCulprit) {
  EXPECT_EQ(verdict(with_light_sibling(0)),
            "20.0 ms..1.00 s by thread t7 (7) on thread t7 (7), thread t9 (9) lost 800 ms");
}

TEST(CpuThrottling, TheNeighbourIsNotBlamedForLateWakeUps) {
  EXPECT_EQ(verdict(with_light_sibling(8), "scheduler-latency"), "quiet");
  EXPECT_NE(verdict(with_light_sibling(8)), "quiet");
}

TEST(CpuThrottling, TimersThatMeetAWaitByChanceExcuseNobody) {
  Schedule schedule = late_sibling(8);
  for (int now = 0; now < 1000; now += 100) {
    for (const int expiry : {49, 99}) {
      schedule.event(now + expiry, 1, fmt::format("timer_hrtimer_expire_entry hrtimer={} now=0", 1 + now));
      schedule.event(now + expiry, 1, fmt::format("timer_hrtimer_expire_exit hrtimer={}", 1 + now));
    }
  }
  EXPECT_EQ(verdict(schedule), "quiet");
  // Nine waits of 71 ms: the first ends no sleep that the trace shows.
  EXPECT_EQ(verdict(schedule, "scheduler-latency"),
            "130 ms..1.00 s by thread t8 (8) on thread t9 (9) lost 639 ms");
}

TEST(CpuThrottling, LossIsNotSilence) { EXPECT_EQ(verdict(bursts(20, 0).lose(150, 850, 0)), "inconclusive"); }

}  // namespace
}  // namespace patlab::detect
