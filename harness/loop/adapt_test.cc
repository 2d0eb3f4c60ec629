#include "loop/adapt.h"

#include <gmock/gmock.h>

#include "analysis/adapt_profile_file.h"
#include "base/files.h"
#include "base/process.h"
#include "testing/errors.h"

namespace patlab::loop {
namespace {

using analysis::Measure;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Stacks, innermost first, in a program of four functions.
constexpr const char* kInServe = "0x71005";
constexpr const char* kInParse = "0x71015,0x71005";
constexpr const char* kInHash = "0x71025,0x71015,0x71005";
constexpr const char* kInRead = "0xffffffff81000305,0xffffffff81000105,0x71035,0x71005";
constexpr const char* kInDriver = "0xffffffffc0000105,0xffffffffc0000005,0xffffffff81000105,0x71035,0x71005";
constexpr const char* kInInterrupt =
    "0xffffffffc0000005,0xffffffff81000205,0xffffffff81000105,0x71035,0x71005";

std::vector<analysis::AdaptStep> steps_in(const std::filesystem::path& log) {
  std::vector<analysis::AdaptStep> steps;
  analysis::read_adapt_log(
      log, [](const auto&) {}, [&](const auto& step) { steps.push_back(step); }, [](const auto&) {});
  return steps;
}

class Snapshots : public ::testing::Test {
 protected:
  Snapshots() {
    std::string code = ".text\n";
    for (const char* name : {"serve", "parse", "hash", "fetch"})
      code += fmt::format(".globl {0}\n.type {0}, @function\n{0}: .zero 16\n.size {0}, 16\n", name);
    write_file(dir() / "app.s", code);
    run_checked(
        {.argv = {"gcc", "-shared", "-nostdlib", "-Wl,-z,separate-code,-z,max-page-size=4096,-Ttext=0x1000",
                  dir() / "app.s", "-o", dir() / "app"}},
        60 * kSecond);
    write_file(dir() / "kallsyms",
               "ffffffff81000100 T ksys_read\nffffffff81000200 T asm_common_interrupt\n"
               "ffffffff81000300 T schedule\nffffffffc0000000 t card_read\t[card]\nffffffffc0000100 t "
               "card_poll\t[card]\n");
  }

  const std::filesystem::path& dir() const { return scratch_.path(); }

  // Each moves the time on.
  void run(const char* stack, int ms = 1) {
    for (int i = 0; i < ms; ++i) {
      text_ += fmt::format(
          "{}ms cpu=0 cpu-clock context.pid=7 context.tid=7 context.ip=1 context.period=1000000 "
          "context.callchain=[{}]\n",
          now_++, stack);
    }
  }
  void sleep(const char* stack, int ms) {
    text_ += fmt::format(
        "{}ms cpu=0 sched:sched_switch context.pid=7 prev_pid=7 next_pid=0 context.callchain=[{}]\n"
        "{}ms cpu=0 sched:sched_switch prev_pid=0 next_pid=7\n",
        now_, stack, now_ + ms);
    now_ += ms;
  }
  void request(int read_ms) {
    run(kInParse, 2);
    run(kInHash);
    sleep(kInRead, read_ms);
    run(kInServe, 17 - read_ms);
  }

  trace::Trace trace() const {
    trace::Trace made = trace::text_trace(text_);
    made.add_symbol_dir(dir());
    return made;
  }

  // "PERIOD PARENT>CHILD READING"
  std::vector<std::string> readings(int period_ms, Measure measure = Measure::kDuration) const {
    std::vector<std::string> lines;
    time_calls(trace(), period_ms * kMillisecond, {},
               [&](const auto& timer, const analysis::CallPeriod& period) {
                 for (const analysis::PairPeriod& seen : period.pairs) {
                   const auto& pair = timer.pair(seen.pair);
                   if (const auto reading = period.reading(&seen, measure)) {
                     lines.push_back(fmt::format("{} {}>{} {}", period.span.begin / period.span.length(),
                                                 timer.callee(pair.parent).name,
                                                 timer.callee(pair.child).name, *reading));
                   }
                 }
               });
    return lines;
  }

  analysis::Profile learn(const analysis::Cutoff& cutoff = {}, int runs = 1) const {
    analysis::Learner learner;
    for (int i = 0; i < runs; ++i, learner.next_run())
      time_calls(trace(), 20 * kMillisecond, {},
                 [&](const auto& timer, const auto& period) { learner.add(timer, period); });
    return learner.profile(cutoff);
  }

  static std::vector<std::string> names(const analysis::Profile& profile) {
    std::vector<std::string> all;
    all.reserve(profile.series.size());
    for (const analysis::Series& series : profile.series) all.push_back(series.name());
    return all;
  }

  ScratchDir scratch_;
  std::string text_ = "tracer perf\n0 cpu=0 perf:mmap pid=7 start=462848 len=4096 pgoff=4096 filename=/app\n";
  int now_ = 0;
};

TEST_F(Snapshots, ACallLastsForItsSnapshotsInARowAndItsSleep) {
  request(4);
  request(8);
  run(kInServe);
  EXPECT_THAT(readings(40),
              ElementsAre("0 serve>parse 3", "0 parse>hash 1", "0 serve>fetch 6", "0 fetch>read 6"));
  EXPECT_THAT(readings(40, Measure::kLoad),
              ElementsAre("0 serve>parse 150", "0 parse>hash 50", "0 serve>fetch 300", "0 fetch>read 300"));
}

TEST_F(Snapshots, ADriverIsItsFirstFunctionBelowASystemCall) {
  run(kInDriver, 2);
  run(kInInterrupt);
  run(kInServe, 8);
  EXPECT_THAT(readings(10), ElementsAre("0 serve>fetch 3", "0 fetch>read 3", "0 read>card_read [card] 2"));
}

TEST_F(Snapshots, EachSleepIsACallOfItsOwnAndTheLongestIsLeftOut) {
  for (const int ms : {1, 4, 3}) sleep(kInRead, ms);
  run(kInServe, 3);
  EXPECT_THAT(readings(10), ElementsAre("0 serve>fetch 8", "0 fetch>read 2"));
}

TEST_F(Snapshots, ACallThatHangsIsReadBeforeItReturns) {
  run(kInServe, 5);
  sleep(kInRead, 58);
  run(kInServe, 8);
  EXPECT_THAT(readings(10), ElementsAre("4 serve>fetch 45", "4 fetch>read 45", "5 serve>fetch 55",
                                        "5 fetch>read 55", "6 serve>fetch 58", "6 fetch>read 58"));
}

TEST_F(Snapshots, ACallAcrossALossIsNotJoined) {
  run(kInParse, 3);
  text_ += "2500us..2600us cpu=0 lost count=4\n";
  run(kInParse, 2);
  run(kInServe, 6);
  EXPECT_THAT(readings(10), ElementsAre("0 serve>parse 2"));
  EXPECT_THAT(readings(10, Measure::kLoad), ElementsAre());
}

TEST_F(Snapshots, AProfileTakesTheMostCalledAndTheMostVariedByTurns) {
  for (int i = 0; i < 10; ++i) {
    run(kInParse, 2);
    run(kInServe);
    run(kInParse, 2);
    run(kInHash, i == 0 ? 1 : 0);
    sleep(kInRead, i % 2 == 0 ? 2 : 6);
    run(kInServe, 20 * (i + 1) - now_);
  }
  run(kInServe);
  const analysis::Profile profile = learn({.share = 0.5, .at_least = 1}, 2);
  EXPECT_EQ(profile.pairs_seen, 4);
  ASSERT_THAT(names(profile), ElementsAre("serve > parse", "fetch > read"));
  EXPECT_EQ(profile.series[0].calls, 40);
  EXPECT_EQ(profile.series[0].baseline_ms, 2);
  EXPECT_EQ(profile.series[0].probe, "parse");
  EXPECT_EQ(profile.series[1].variation, 0.5);
  EXPECT_THAT(profile.series[1].syscalls, ElementsAre("read"));
  EXPECT_THAT(names(learn({.at_least = 1, .functions = {"fetch"}})),
              ElementsAre("serve > parse", "serve > fetch"));
  write_file(dir() / "profile.toml", profile_text(profile));
  EXPECT_EQ(analysis::read_profile(dir() / "profile.toml"), profile);
}

TEST_F(Snapshots, AReplayOfTheTraceAndOneOfItsLogDecideAlike) {
  for (int i = 0; i < 30; ++i) request(2);
  analysis::Profile profile = learn();
  EXPECT_EQ(std::ranges::find(profile.series, "hash", &analysis::Series::child)->measure, Measure::kLoad);
  for (int i = 0; i < 20; ++i) request(i < 10 ? 9 : 2);
  for (analysis::Series& series : profile.series) series.build_id = "0123";

  std::vector<std::string> warnings;
  const auto summary = replay_trace(trace(), {}, profile, {}, dir() / "first", warnings);
  ASSERT_EQ(summary.episodes.size(), 2U);
  for (const auto& episode : summary.episodes) {
    EXPECT_THAT(profile.series[episode.series].name(), HasSubstr("fetch"));
    EXPECT_EQ(episode.on, 34 * 20 * kMillisecond);
    EXPECT_EQ(episode.off, 44 * 20 * kMillisecond);
  }
  EXPECT_EQ(summary.stale.at(0).reason, "/app is another build than the one that was learned");

  replay_log(dir() / "first", [](analysis::AdaptHead&) {}, dir() / "second");
  EXPECT_EQ(steps_in(dir() / "second"), steps_in(dir() / "first"));
}

TEST_F(Snapshots, ALoadWhoseBaselineWasDeletedTakesItFromTheRun) {
  for (int i = 0; i < 40; ++i) request(2);
  const auto switches_under = [&](const std::string& baseline) {
    write_file(dir() / "profile.toml",
               "format = 1\nperiod_ms = 20\n[[series]]\nparent = 'serve'\nchild = 'parse'\n"
               "measure = 'load'\nspread = 0.1\n" +
                   baseline);
    std::vector<std::string> warnings;
    const analysis::Profile profile = analysis::read_profile(dir() / "profile.toml");
    return replay_trace(trace(), {}, profile, {.confidence = 0.5}, "", warnings).episodes.size();
  };
  EXPECT_EQ(switches_under(""), 0U);
  EXPECT_EQ(switches_under("baseline_ms = 0"), 1U);
}

TEST_F(Snapshots, TooLittleToLearnFromIsAnError) {
  request(2);
  request(2);
  EXPECT_THAT(testing::error_of([&] { learn(); }), HasSubstr("none of the 4 pairs"));
}

}  // namespace
}  // namespace patlab::loop
