#include <gtest/gtest.h>

#include "detect/testing.h"
#include "testing/schedule.h"

namespace patlab::detect {
namespace {

using testing::Schedule;

std::string verdict(const Schedule& schedule) {
  return brief(diagnose_text("suboptimal-threading", schedule.text()));
}

Schedule pool() {
  Schedule schedule;
  for (int tid = 20; tid < 28; ++tid) schedule.declare(tid, {.pid = 20});
  return schedule.tick(1000, 0);
}

TEST(SuboptimalThreading, FourThreadsForEachCpuAreTooMany) {
  const Diagnosis diagnosis =
      diagnose_text("suboptimal-threading",
                    pool().rotate(0, 1000, 0, {20, 21, 22, 23}).rotate(0, 1000, 1, {24, 25, 26, 27}).text());
  EXPECT_EQ(brief(diagnosis), "0 ns..1.00 s by process t20 (20) on process t20 (20) lost 750 ms");
  EXPECT_DOUBLE_EQ(evidence(diagnosis, "wait_share"), 0.75);
}

TEST(SuboptimalThreading, TwoForEachAreNot) {
  EXPECT_EQ(verdict(pool().rotate(0, 1000, 0, {20, 21}).rotate(0, 1000, 1, {22, 23})), "quiet");
}

TEST(SuboptimalThreading, AThreadThatOnlyWakesIsNoFourthWorker) {
  Schedule schedule = pool();
  for (int now = 0; now < 1000; now += 100) {
    schedule.rotate(now, now + 96, 0, {20, 21, 22}).timer(now + 70, 0, 23).run(now + 96, 0, 23);
    schedule.run(now + 97, 0, 20, Schedule::kAsleep);
  }
  EXPECT_EQ(verdict(schedule), "quiet");
}

TEST(SuboptimalThreading, ThreadsThatLeaveACpuIdleAreMisplacedInstead) {
  EXPECT_EQ(verdict(pool().run(0, 1, 0).rotate(0, 1000, 0, {20, 21, 22, 23}).run(0, 2, 0)), "quiet");
}

TEST(SuboptimalThreading, TheJobsOfAParallelBuildAreNotOneProgram) {
  Schedule schedule;
  for (const int tid : {20, 21, 22, 23}) schedule.declare(tid, {.parent = 19});
  schedule.rotate(0, 1000, 0, {20, 21, 22, 23}).tick(1000, 0);
  EXPECT_EQ(verdict(schedule.declare(19, {})),
            "0 ns..1.00 s by process t19 (19) on process t19 (19) lost 750 ms");
  for (const int tid : {20, 21, 22, 23})
    schedule.event(1, 0, "sched_process_exec tid=" + std::to_string(tid));
  EXPECT_EQ(verdict(schedule), "quiet");
}

// Thread 7 never rests, and every 10 ms wakes the next of the sleepers, which runs for a moment on CPU 1.
Schedule waking_in_turn(int sleepers, bool started_by_one_of_them) {
  Schedule schedule;
  for (int tid = 20; tid < 20 + sleepers; ++tid) schedule.run(0, 1, tid, Schedule::kAsleep);
  schedule.run(0, 0, 0)
      .wake(0, started_by_one_of_them ? 1 : 0, 7, 0)
      .run(0, 0, 7)
      .run(0, 1, 0, Schedule::kAsleep);
  for (int turn = 0; turn < 100; ++turn) {
    const double now = 10 * turn + 9;
    const int tid = 20 + turn % sleepers;
    schedule.wake(now, 0, tid, 1).run(now, 1, tid).run(now, 1, 0, Schedule::kAsleep);
  }
  return schedule.tick(1000, 0);
}

TEST(SuboptimalThreading, OneWorkerForFourClientsIsTooFew) {
  const Diagnosis diagnosis = diagnose_text("suboptimal-threading", waking_in_turn(4, true).text());
  ASSERT_EQ(diagnosis.findings.size(), 1U);
  EXPECT_EQ(describe(diagnosis.findings[0].culprits), "process t7 (7)");
  EXPECT_EQ(diagnosis.findings[0].victims.size(), 4U);
  EXPECT_NEAR(evidence(diagnosis, "backlog"), 3.91, 0.01);
}

TEST(SuboptimalThreading, AProducerThatFeedsAnIdlePoolHasNoBacklog) {
  EXPECT_EQ(verdict(waking_in_turn(4, false)), "quiet");
}

TEST(SuboptimalThreading, NorHasACompressorInAPipeline) {
  EXPECT_EQ(verdict(waking_in_turn(2, true)), "quiet");
}

TEST(SuboptimalThreading, ALossIsNotSilence) {
  Schedule schedule = waking_in_turn(4, true);
  EXPECT_EQ(brief(diagnose_text("suboptimal-threading", schedule.lose(50, 900, 1).text())), "inconclusive");
}

}  // namespace
}  // namespace patlab::detect
