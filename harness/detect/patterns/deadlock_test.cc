#include <gmock/gmock.h>

#include "detect/lock_testing.h"
#include "detect/testing.h"

namespace patlab::detect {
namespace {

using ::testing::HasSubstr;

constexpr int kRead = 2, kWrite = 3;

// Times are milliseconds. The trace ends at 2 s.
class Script : public PreloadScript {
 public:
  Script() { take(1999, 99, 999).drop(2000, 99, 999); }

  Script& log(double ms, int tid, std::string_view event, int lock, int kind = kMutex) {
    user(from_ms(ms), tid, fmt::format("{} lock={} site=0x50 kind={} tries=100000", event, lock, kind));
    return *this;
  }
  Script& take(double ms, int tid, int lock, int kind = kMutex) {
    return log(ms, tid, "lock_acquire", lock, kind);
  }
  Script& wait(double ms, int tid, int lock, int kind = kMutex) {
    return log(ms, tid, "lock_wait", lock, kind);
  }
  Script& give_up(double ms, int tid, int lock) { return log(ms, tid, "lock_give_up", lock); }
  Script& drop(double ms, int tid, int lock) { return log(ms, tid, "lock_release", lock); }

  Diagnosis diagnosis() const { return diagnose_text("deadlock", text()); }
  std::string verdict() const { return brief(diagnosis()); }
};

// Thread 8 has lock 1 and waits for lock 2, which thread 9 has.
Script half() { return Script().take(10, 8, 1).take(20, 9, 2).wait(50, 8, 2); }
Script embrace() { return half().wait(100, 9, 1); }

std::string embraced(std::string_view span, std::string_view lost) {
  return fmt::format("{} by lock 0x1, lock 0x2, thread 9, thread 8 on thread 9, thread 8 lost {}", span,
                     lost);
}

TEST(Deadlock, NamesTheCycleAndThoseWhoQueueBehindIt) {
  const Diagnosis diagnosis =
      embrace().take(200, 10, 3).wait(210, 10, 1).wait(300, 11, 3).take(5, 12, 4).wait(9, 13, 4).diagnosis();
  EXPECT_EQ(brief(diagnosis),
            "100 ms..2.00 s by lock 0x1, lock 0x2, thread 9, thread 8 on thread 9, thread 8, thread 10, "
            "thread 11 lost 1.90 s");
  EXPECT_EQ(
      diagnosis.findings.at(0).summary,
      "For 1.90 s, until its process or the trace ended, thread 9 waited for lock 0x1, held by thread 8, "
      "which waited for lock 0x2, held by thread 9.");
}

TEST(Deadlock, FindsACycleOfAnyLengthButNoChain) {
  Script script;
  for (int i = 1; i <= 200; ++i) script.take(1, 100 + i, i);
  for (int i = 1; i < 200; ++i) script.wait(2, 100 + i, i + 1);
  EXPECT_EQ(script.verdict(), "quiet");
  EXPECT_EQ(evidence(script.wait(3, 300, 1).diagnosis(), "threads_in_cycle"), 200);
}

TEST(Deadlock, TwoCyclesAreTwoFindings) {
  EXPECT_EQ(embrace().take(1, 10, 3).wait(2, 10, 3).diagnosis().findings.size(), 2U);
}

TEST(Deadlock, AThreadCanWaitForItself) {
  EXPECT_EQ(Script().take(10, 8, 1).wait(100, 8, 1).verdict(),
            "100 ms..2.00 s by lock 0x1, thread 8 on thread 8 lost 1.90 s");
}

TEST(Deadlock, RecursionAndAMutexThatServesAsASemaphoreAreNone) {
  EXPECT_EQ(Script().take(10, 8, 1).take(100, 8, 1).verdict(), "quiet");
  EXPECT_EQ(Script().take(10, 8, 1).wait(20, 8, 1).drop(900, 9, 1).take(901, 8, 1).wait(910, 8, 1).verdict(),
            "quiet");
}

TEST(Deadlock, OppositeOrdersThatNeverMeetAndALongWaitAreHealthy) {
  EXPECT_EQ(half().drop(900, 9, 2).take(901, 8, 2).drop(902, 8, 2).take(903, 9, 2).wait(904, 9, 1).verdict(),
            "quiet");
}

TEST(Deadlock, ATimeOutEndsItAndAnEarlyOneIsABackOff) {
  EXPECT_EQ(embrace().give_up(600, 8, 2).verdict(), embraced("100 ms..600 ms", "500 ms"));
  EXPECT_EQ(embrace().give_up(599, 8, 2).verdict(), "quiet");
}

TEST(Deadlock, TimeOutsAddUpOnlyWhileTheThreadKeepsItsOwnLock) {
  Script keeps = embrace(), yields = embrace();
  for (int ms = 200; ms <= 700; ms += 100) {
    keeps.give_up(ms, 8, 2);
    yields.give_up(ms, 8, 2).drop(ms + 1, 8, 1);
    if (ms == 700) break;
    keeps.wait(ms + 10, 8, 2);
    yields.take(ms + 2, 8, 1).wait(ms + 10, 8, 2);
  }
  EXPECT_EQ(keeps.verdict(), embraced("100 ms..700 ms", "550 ms"));
  EXPECT_EQ(yields.verdict(), "quiet");
}

TEST(Deadlock, ATightLoopOfTriesWaitsAndASingleTryDoesNot) {
  Script script = half().log(100, 9, "lock_busy", 1);
  EXPECT_EQ(script.verdict(), "quiet");
  EXPECT_EQ(script.log(800, 9, "lock_busy", 1).verdict(), embraced("100 ms..800 ms", "700 ms"));
}

TEST(Deadlock, AConditionWaitReleasesItsMutex) {
  EXPECT_EQ(Script().take(10, 8, 1).log(11, 8, "cond_wait", 1).take(20, 9, 2).take(21, 9, 1).verdict(),
            "quiet");
  Script script = Script().take(10, 8, 1).log(11, 8, "cond_wait", 1).take(12, 9, 1).drop(13, 9, 1);
  script.log(14, 8, "cond_return", 1).take(20, 9, 2).wait(50, 8, 2).wait(100, 9, 1);
  EXPECT_EQ(script.verdict(), embraced("100 ms..2.00 s", "1.90 s"));
}

TEST(Deadlock, AReaderBlocksAWriterButNoReader) {
  const auto wanting = [](int kind) {
    return Script()
        .take(5, 10, 1, kRead)
        .take(10, 8, 1, kRead)
        .take(20, 9, 2)
        .wait(50, 8, 2)
        .wait(100, 9, 1, kind)
        .verdict();
  };
  EXPECT_EQ(wanting(kWrite), embraced("100 ms..2.00 s", "1.90 s"));
  EXPECT_EQ(wanting(kRead), "quiet");
}

TEST(Deadlock, FollowsALockThatChangesHandsDuringAWait) {
  Script script = Script().take(5, 10, 2).take(10, 8, 1).wait(50, 8, 2).drop(60, 10, 2).take(61, 9, 2);
  EXPECT_EQ(script.wait(100, 9, 1).verdict(), embraced("100 ms..2.00 s", "1.90 s"));
}

TEST(Deadlock, ALostUnlockMakesNoCycle) {
  Script script = Script().take(10, 8, 1).take(40, 9, 2).wait(50, 8, 2).wait(100, 9, 1);
  EXPECT_EQ(Script(script).take(30, 10, 1).verdict(), "quiet");
  script.lose({20 * kMillisecond, 30 * kMillisecond});
  EXPECT_EQ(script.verdict(), "inconclusive");
}

TEST(Deadlock, CountsUpToALoss) {
  Script script = embrace();
  script.lose({kSecond, 1100 * kMillisecond});
  EXPECT_EQ(script.verdict(), embraced("100 ms..1.00 s", "900 ms"));
}

TEST(Deadlock, AKillEndsIt) {
  Script script = embrace();
  script.run(8, {0, 50 * kMillisecond});
  const Diagnosis diagnosis =
      diagnose_text("deadlock", script.text() + "tracer lttng\n900ms cpu=0 sched_process_exit tid=9\n");
  EXPECT_EQ(evidence(diagnosis, "stuck_ms"), 800);
  EXPECT_THAT(diagnosis.findings.at(0).summary, HasSubstr("until its process"));
}

TEST(Deadlock, ACycleThatTheEndCutsShortIsNotCleared) {
  EXPECT_EQ(half().wait(1900, 9, 1).verdict(), "inconclusive");
}

}  // namespace
}  // namespace patlab::detect
