#include "analysis/locks.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "analysis/lock_model.h"
#include "base/files.h"

namespace patlab::analysis {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

// A process under the preload library, on a machine whose tick is 100 ns times `slowness`.
class Script {
 public:
  explicit Script(Nanos slowness = 1) : slowness_(slowness) {
    for (const Nanos time : {0, 130, 230}) request(time, 1, "pace");
  }

  void request(Nanos time, int tid, std::string_view event, int lock = 64, std::string_view more = "kind=0") {
    line(
        time, "ust",
        fmt::format("patlab:{} lock={} site=0x50 {} context.vtid={} context.vpid=7", event, lock, more, tid));
  }
  void hold(int tid, Span span, Nanos waited = 0, int lock = 64, std::string_view kind = "kind=0") {
    if (waited > 0) request(span.begin - waited, tid, "lock_wait", lock, kind);
    request(span.begin, tid, "lock_acquire", lock, kind);
    request(span.end, tid, "lock_release", lock);
  }
  // Two threads take turns, and each asks `waited` before its turn.
  Script& alternate(int turns, Nanos length, Nanos gap, Nanos waited) {
    for (int turn = 0; turn < turns; ++turn) {
      const Nanos begin = 1000 + turn * (length + gap);
      hold(8 + turn % 2, {begin, begin + length}, turn == 0 ? 0 : waited);
    }
    return *this;
  }
  void line(Nanos time, std::string_view tracer, std::string_view text, std::string_view until = "") {
    lines_.emplace(time, fmt::format("tracer {}\n{}{} cpu=0 {}\n", tracer, time * slowness_, until, text));
  }

  LockAnalysis all(const LockQuery& query = {}, const std::filesystem::path& model = {}) const {
    std::string text =
        "tracer ust\nenabled patlab:lock_wait lock=0 site=0 kind=0 context.vtid=0 context.vpid=0\n";
    for (const auto& [time, line] : lines_) text += line;
    return classify_locks(trace::text_trace(text), query, model);
  }
  ClassifiedLock first() const { return all().locks.at(0); }

 private:
  Nanos slowness_;
  std::multimap<Nanos, std::string> lines_;
};

constexpr Nanos kUs = kMicrosecond, kMs = kMillisecond;

TEST(LockMetrics, AreThoseOfTheJavaLockMonitor) {
  Script script;
  script.hold(8, {10 * kUs, 40 * kUs});
  script.hold(8, {12 * kUs, 13 * kUs});            // Recursive.
  script.hold(9, {42 * kUs, 52 * kUs}, 17 * kUs);  // Waits for 15 us of the hold, and 2 us after it.
  script.request(45 * kUs, 8, "lock_busy", 64, "kind=0 tries=1");
  script.hold(9, {108 * kUs, 110 * kUs});
  const ClassifiedLock lock = script.first();
  const LockMetrics& m = lock.metrics;
  EXPECT_EQ(std::tuple(m.gets(), m.nonrec, m.rec, m.slow, m.failed_tries), std::tuple(4, 3, 1, 1, 1));
  EXPECT_DOUBLE_EQ(m.miss(), 1.0 / 3);
  EXPECT_DOUBLE_EQ(m.util(), 0.42);
  EXPECT_DOUBLE_EQ(m.contended_share(), 0.17);
  EXPECT_EQ(std::tuple(m.average_hold(), m.awaited_hold(), m.waited),
            std::tuple(14 * kUs, 30 * kUs, 17 * kUs));
  EXPECT_EQ(lock.tick, 100);
  EXPECT_EQ(lock.name, "0x40");
}

TEST(LockMetrics, AWaiterThatLacksACpuIsNoContention) {
  Script script;
  script.hold(8, {10 * kUs, 11 * kUs});
  script.hold(9, {5 * kMs, 5 * kMs + kUs}, 5 * kMs - 10'500);
  EXPECT_EQ(script.first().metrics.contended, 500 + 80 * 100);
  EXPECT_EQ(script.first().kind, LockClass::kLow);
}

TEST(LockMetrics, ReadersOverlapAndSpinnersSpin) {
  Script script;
  script.hold(8, {10 * kUs, 30 * kUs}, 0, 64, "kind=2");
  script.hold(9, {20 * kUs, 40 * kUs}, 0, 64, "kind=2");
  script.hold(8, {50 * kUs, 60 * kUs}, 0, 128, "kind=1");
  script.hold(9, {61 * kUs, 62 * kUs}, 6 * kUs, 128, "kind=1");
  const LockAnalysis result = script.all();
  EXPECT_EQ(result.locks.at(0).metrics.spun, 6 * kUs);
  EXPECT_EQ(result.locks.at(1).metrics.held, 30 * kUs);
  EXPECT_EQ(result.locks.at(1).metrics.average_hold(), 20 * kUs);
}

TEST(LockMetrics, AGapInTheTraceIsNotIdleTime) {
  Script script;
  script.alternate(100, kMs, kUs, kMs / 2);
  script.line(111 * kMs, "ust", "lost count=9", "..1011ms");
  script.hold(8, {1012 * kMs, 1013 * kMs});
  EXPECT_EQ(script.first().metrics.span, 113 * kMs - kUs);
  EXPECT_EQ(script.first().kind, LockClass::kLongHold);
  EXPECT_EQ(script.all().losses.events, 9);
}

TEST(LockMetrics, KeepsTheTopOfManyShortLives) {
  Script script;
  for (int life = 0; life < 500; ++life) {
    const Nanos begin = (life + 1) * kMs;
    script.hold(8, {begin, begin + 10 * kUs});
    script.hold(9, {begin + 11 * kUs, begin + 12 * kUs}, 2 * kUs + life * 7 % 500);
    script.request(begin + 20 * kUs, 8, "lock_destroy");
  }
  const LockAnalysis result = script.all({.top = 2});
  EXPECT_EQ(result.left_out, 498);
  EXPECT_EQ(result.locks.at(0).metrics.waited, 2499);
  EXPECT_EQ(result.locks.at(1).metrics.waited, 2498);
  EXPECT_EQ(result.locks[0].kind, LockClass::kLow);
}

TEST(LockMetrics, CountsTheSamplesInLockCodeAroundItsEvents) {
  const ScratchDir symbols;
  write_file(symbols.path() / "kallsyms",
             "ffffffff81000000 T _stext\nffffffff81001000 T futex_wake\nffffffff81002000 T vfs_read\n"
             "ffffffff81003000 T _etext\n");
  const auto sample = [](Nanos time, const char* address) {
    return fmt::format(
        "tracer perf\n{} cpu=0 cpu-clock context.tid=8 context.pid=7 context.ip=0xffffffff8100{}\n", time,
        address);
  };
  const auto event = [](Nanos time, const char* name, int lock) {
    return fmt::format("tracer ust\n{} cpu=0 patlab:{} lock={} site=0 kind=0 context.vtid=8 context.vpid=7\n",
                       time, name, lock);
  };
  trace::Trace trace = trace::text_trace(
      event(1000, "lock_wait", 64) + event(1100, "lock_acquire", 64) + sample(1500, "2010") +
      event(2000, "lock_release", 64) + sample(2100, "1010") + sample(kMs, "1010") +
      event(2 * kMs, "lock_acquire", 128) + event(3 * kMs, "lock_release", 128));
  trace.add_symbol_dir(symbols.path());
  const LockAnalysis result = classify_locks(trace);
  EXPECT_EQ(result.locks.at(0).metrics.samples, 1);
  EXPECT_EQ(result.locks.at(1).metrics.samples, 0);
}

TEST(Locks, GivesEachClassItsEvidence) {
  const ClassifiedLock slow = Script().alternate(50, kMs, kUs, kMs / 2).first();
  EXPECT_EQ(slow.kind, LockClass::kLongHold);
  EXPECT_THAT(slow.evidence, Contains(HasSubstr("took 1.00 ms on average (above ")));
  EXPECT_EQ(Script().alternate(200, 300, 400, 600).first().kind, LockClass::kHighFrequency);
  EXPECT_EQ(Script().alternate(50, kMs, kUs, 0).first().kind, LockClass::kLow);
  EXPECT_EQ(Script().alternate(50, kMs, kUs, kMs / 50).first().kind, LockClass::kLow);
  EXPECT_EQ(Script().alternate(5, 20 * kSecond, kUs, 19 * kSecond).first().kind, LockClass::kLongHold);
}

TEST(Locks, NeitherTheMachinesSpeedNorTheTracesLengthMatters) {
  const auto features = [](Nanos slowness, int turns) {
    const ClassifiedLock lock = Script(slowness).alternate(turns, 2 * kUs, kUs, 2 * kUs).first();
    EXPECT_EQ(lock.kind, LockClass::kHighFrequency);
    return features_of(lock.metrics, lock.tick);
  };
  EXPECT_EQ(features(1, 100), features(500, 100));
  EXPECT_THAT(features(1, 100), ::testing::Pointwise(::testing::DoubleNear(0.01), features(1, 1000)));
}

TEST(Locks, WithoutPaceEventsTheClosestEventsGiveTheTick) {
  const auto stock = [](Nanos time, int tid, const char* event) {
    return fmt::format(
        "{} cpu=0 lttng_ust_pthread:pthread_mutex_{} mutex=64 status=0 context.vtid={} context.vpid=7\n",
        time, event, tid);
  };
  const LockAnalysis result = classify_locks(trace::text_trace(
      "tracer ust\n" + stock(1000, 8, "lock_req") + stock(1200, 8, "lock_acq") + stock(1250, 9, "lock_req") +
      stock(kMs, 9, "lock_acq") + stock(kMs + 10, 8, "unlock") + stock(2 * kMs, 9, "unlock")));
  EXPECT_EQ(result.locks.at(0).tick, 200);
  EXPECT_EQ(result.locks[0].kind, LockClass::kLongHold);
}

TEST(Locks, WaitsThatTimeOutCount) {
  Script script;
  script.hold(8, {kMs, 101 * kMs});
  script.request(2 * kMs, 9, "lock_wait");
  script.request(92 * kMs, 9, "lock_give_up");
  EXPECT_DOUBLE_EQ(script.first().metrics.contended_share(), 0.9);
  EXPECT_EQ(script.first().kind, LockClass::kLongHold);
}

TEST(Locks, WaitsForAnotherProcessAreUnknown) {
  Script script;
  for (Nanos turn = 1; turn < 10; ++turn) script.hold(8, {turn * 10 * kMs, turn * 10 * kMs + kUs}, 9 * kMs);
  EXPECT_EQ(script.first().kind, LockClass::kUnknown);
  EXPECT_THAT(script.first().evidence, Contains(HasSubstr("in another process")));
}

TEST(Locks, ALockUnlikeTheTrainingIsUnknown) {
  const ScratchDir scratch;
  LockModel model = read_lock_model({});
  EXPECT_EQ(model.judge(LockFeatures{0.9, 5000, 0.02, 0.5}).kind, LockClass::kUnknown);
  model.points = stats::Matrix(4);
  model.points.add(LockFeatures{0.9, 3, 0.4, 0.5});
  write_lock_model(scratch.path() / "model", model);
  const ClassifiedLock lock =
      Script().alternate(50, kMs, kUs, kMs / 2).all({}, scratch.path() / "model").locks.at(0);
  EXPECT_EQ(lock.kind, LockClass::kUnknown);
  EXPECT_THAT(lock.evidence, Contains(HasSubstr("unlike any lock")));
}

TEST(Locks, ALockLiesAtTheCentroidOfItsClass) {
  const LockAnalysis result = Script().alternate(50, kMs, 400 * kUs, kMs).all();
  const Place place = result.locks.at(0).place.value_or(Place{});
  const auto apart = [&](const PlacedClass& centroid) {
    return stats::squared_distance(centroid.place, place);
  };
  EXPECT_EQ(std::ranges::min(result.map.centroids, {}, apart).kind, LockClass::kLongHold);
  EXPECT_GE(result.map.points.size(), 2400);
}

std::string futex(Span span, int tid, int address, int operation = 128, int value = 2) {
  return fmt::format("{} cpu=0 syscall_entry_futex uaddr={} op={} val={} context.tid={} context.pid=7\n",
                     span.begin, address, operation, value, tid) +
         fmt::format("{} cpu=0 syscall_exit_futex ret=0 context.tid={} context.pid=7\n", span.end, tid);
}

TEST(Locks, FutexCallsGiveTheWaitsAndSayWhatIsMissing) {
  const LockAnalysis result = classify_locks(trace::text_trace(
      futex({0, 40 * kMs}, 8, 64) + futex({60 * kMs, 100 * kMs}, 9, 64) +
      futex({101 * kMs, 102 * kMs}, 8, 128) + futex({103 * kMs, 150 * kMs}, 8, 256, 393, 0) +
      futex({151 * kMs, 152 * kMs}, 8, 64, 129, 2) + futex({200 * kMs, 201 * kMs}, 8, 128)));
  ASSERT_EQ(result.locks.size(), 2);  // Neither the condition nor the wake-up.
  EXPECT_EQ(result.locks[0].metrics.slow, 2);
  EXPECT_DOUBLE_EQ(result.locks[0].metrics.contended_share(), 0.8);
  EXPECT_EQ(result.locks[0].kind, LockClass::kUnknown);
  EXPECT_FALSE(result.locks[0].place);
  EXPECT_EQ(result.locks[1].kind, LockClass::kLow);
  EXPECT_THAT(result.missing, Contains(HasSubstr("--preload")));
}

TEST(Locks, ALongFutexWaitCoversTheManyWithinIt) {
  std::string text = "1000 cpu=0 syscall_entry_futex uaddr=64 op=128 val=2 context.tid=9 context.pid=7\n";
  for (Nanos i = 1; i < 2000; ++i) text += futex({i * 10 * kUs, i * 10 * kUs + kUs}, 8, 64);
  text += "20ms cpu=0 syscall_exit_futex ret=0 context.tid=9 context.pid=7\n";
  EXPECT_EQ(classify_locks(trace::text_trace(text)).locks.at(0).metrics.contended, 20 * kMs - 1000);
}

TEST(Locks, SaysWhyThereAreNone) {
  EXPECT_THAT(classify_locks(trace::text_trace("10 cpu=0 other")).no_locks,
              HasSubstr("neither lock events nor"));
  const LockQuery nobody{.keeps = [](const model::Thread&) { return false; }};
  EXPECT_THAT(Script().alternate(2, kMs, kUs, 0).all(nobody).no_locks, HasSubstr("used no lock"));
}

}  // namespace
}  // namespace patlab::analysis
