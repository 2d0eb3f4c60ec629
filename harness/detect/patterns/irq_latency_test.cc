#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/files.h"
#include "detect/testing.h"
#include "testing/schedule.h"

namespace patlab::detect {
namespace {

constexpr std::uint64_t kUnlock = 0xffffffff81000010, kDriver = 0xffffffff81000110,
                        kLoop = 0xffffffff81000210, kUser = 0x1000;

// Thread 8 runs on CPU 0, where thread 9 sleeps on a timer. Times are milliseconds.
class Script {
 public:
  Script() {
    schedule_.run(0, 0, 9).wake(0, 1, 7, 1);
    schedule_.event(0.5, 0, "timer_hrtimer_start hrtimer=9 expires=100000000")
        .run(1, 0, 8, testing::Schedule::kAsleep);
  }

  // The sampling timer is due, and comes in `late` at this code.
  Script& interrupt(double due, double late, std::uint64_t ip, std::uint64_t caller = kDriver, int tid = 8) {
    const double now = due + late;
    schedule_.event(due - started_before, 0,
                    fmt::format("timer_hrtimer_start hrtimer=1 expires={}", from_ms(due)));
    schedule_.event(now, 0, fmt::format("timer_hrtimer_expire_entry hrtimer=1 now={}", from_ms(now)));
    schedule_.event(now + 0.002, 0, "timer_hrtimer_expire_exit hrtimer=1");
    samples_.emplace(
        now, fmt::format(
                 "{} cpu=0 {} context.pid={} context.tid={} context.ip={} context.callchain=[{},{}]\n",
                 from_ms(now + 0.001), sampler, tid, tid, as_signed(ip), as_signed(ip), as_signed(caller)));
    return *this;
  }
  // The same every 100 ms.
  Script& repeat(int count, double first, double late, std::uint64_t ip, std::uint64_t caller = kDriver) {
    for (int i = 0; i < count; ++i) interrupt(first + 100 * i, late, ip, caller);
    return *this;
  }
  // Thread 9's timer fires in the interrupt that came at `now`.
  Script& wake(double now) {
    schedule_.event(now + 0.003, 0, fmt::format("timer_hrtimer_expire_entry hrtimer=9 now={}", from_ms(now)));
    schedule_.wake(now + 0.004, 0, 9, 0).event(now + 0.005, 0, "timer_hrtimer_expire_exit hrtimer=9");
    return *this;
  }
  Script& lose(double begin, double end) {
    schedule_.lose(begin, end, 0);
    return *this;
  }

  std::string text() const {
    std::string all = schedule_.text() + "tracer perf\n";
    for (const auto& [time, line] : samples_) all += line;
    return all;
  }
  Diagnosis diagnosis() const { return diagnose_text("irq-latency", text()); }
  std::string verdict() const { return brief(diagnosis()); }

  std::string sampler = "cpu-clock";
  double started_before = 0.05;

 private:
  static std::int64_t as_signed(std::uint64_t address) { return static_cast<std::int64_t>(address); }

  testing::Schedule schedule_;
  std::multimap<double, std::string> samples_;
};

Script stalls(int count = 10, double late = 20) { return Script().repeat(count, 100, late, kUnlock); }

TEST(IrqLatency, NamesTheThreadAndWhoseTimerWasHeldBack) {
  EXPECT_EQ(stalls().wake(120).verdict(), "100 ms..1.02 s by thread t8 (8) on thread t9 (9) lost 200 ms");
}

TEST(IrqLatency, NamesTheCallerOfTheUnlock) {
  const ScratchDir symbols;
  write_file(symbols.path() / "kallsyms",
             "ffffffff81000000 T _raw_spin_unlock_irqrestore\nffffffff81000100 t poll_card\nffffffff81000200 "
             "T other\n");
  trace::Trace trace = trace::text_trace(stalls().text());
  trace.add_symbol_dir(symbols.path());
  EXPECT_EQ(diagnose(trace, {}, {"irq-latency"}).findings.at(0).culprits.back(), function_party("poll_card"));
}

TEST(IrqLatency, FewOrShortStallsAreHealthy) {
  EXPECT_EQ(stalls(9).verdict(), "quiet");
  EXPECT_EQ(stalls(10, 4.9).verdict(), "quiet");
  EXPECT_EQ(evidence(stalls(10, 5).diagnosis(), "stalls"), 10);
}

TEST(IrqLatency, AStoppedCpuIsLateInALoopWhereItIsAlsoOnTime) {
  EXPECT_EQ(Script().repeat(30, 100, 20, kLoop).repeat(4, 150, 0, kLoop).verdict(), "quiet");
}

TEST(IrqLatency, AStoppedCpuIsLateElsewhereToo) {
  EXPECT_EQ(stalls().repeat(7, 150, 20, kUser).verdict(), "quiet");
  EXPECT_DOUBLE_EQ(evidence(stalls().repeat(6, 150, 20, kUser).diagnosis(), "place_share"), 10.0 / 16);
}

TEST(IrqLatency, UserCodeTheIdleTaskAndScatteredPlacesAreNeverToBlame) {
  Script scattered, idle = stalls(1);
  for (int i = 1; i <= 30; ++i) {
    scattered.interrupt(100 * i, 20, kLoop + i);
    idle.interrupt(100 * i + 50, 20, kLoop, kDriver, 0);
  }
  EXPECT_EQ(scattered.verdict(), "quiet");
  EXPECT_EQ(idle.verdict(), "quiet");
  EXPECT_EQ(stalls(1).repeat(30, 150, 20, kUser).verdict(), "quiet");
}

TEST(IrqLatency, OtherCallersOfTheUnlockAndLaterTimesDoNotDiluteIt) {
  EXPECT_EQ(evidence(stalls().repeat(9, 150, 0, kUnlock, kLoop).repeat(9, 2000, 0, kUnlock).diagnosis(),
                     "late_share"),
            1);
}

TEST(IrqLatency, ASampleThatFallsDueWhileTheHandlersRunIsPartOfTheStall) {
  EXPECT_EQ(evidence(stalls().repeat(10, 120.1, 0, kUnlock).diagnosis(), "late_share"), 1);
  EXPECT_EQ(stalls().repeat(10, 120.3, 0, kUnlock).verdict(), "quiet");
}

TEST(IrqLatency, AStallRightAfterAnIdleStretchCounts) {
  Script script = stalls();
  for (int i = 1; i <= 10; ++i) script.interrupt(100 * i - 0.1, 0, kLoop, kDriver, 0);
  EXPECT_EQ(evidence(script.diagnosis(), "stalls"), 10);
}

TEST(IrqLatency, OneBadPlaceDoesNotHideAnother) {
  EXPECT_EQ(stalls().repeat(10, 150, 20, kUnlock, kLoop).diagnosis().findings.at(0).lost, 400 * kMillisecond);
}

TEST(IrqLatency, ATimerThatWasSetForThePastIsNotLate) {
  Script script;
  script.started_before = -19;
  EXPECT_EQ(script.repeat(10, 100, 20, kUnlock).verdict(), "quiet");
}

TEST(IrqLatency, ALossIsNotSilence) {
  EXPECT_EQ(stalls().lose(505, 510).verdict(), "inconclusive");
  EXPECT_EQ(evidence(stalls(11).lose(505, 510).diagnosis(), "stalls"), 10);
}

TEST(IrqLatency, NeedsSamplesOfTheKernelByAClock) {
  Script by_cycles;
  by_cycles.sampler = "cycles";
  EXPECT_EQ(by_cycles.repeat(10, 100, 20, kUnlock).verdict(), "no-data");
  EXPECT_EQ(Script().repeat(10, 100, 20, kUser).verdict(), "inconclusive");
}

}  // namespace
}  // namespace patlab::detect
