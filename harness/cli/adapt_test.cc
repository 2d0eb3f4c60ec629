#include <gmock/gmock.h>

#include "base/json.h"
#include "testing/program.h"

namespace patlab::cli {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::run_patlab;
using Words = std::vector<std::string>;

constexpr const char* kProfile =
    "format = 1\nperiod_ms = 100\n\n[[series]]\nparent = \"serve\"\nchild = \"read\"\nkind = \"syscall\"\n";

class Adapt : public ::testing::Test {
 protected:
  // A run in which a call of 2 ms takes 9 ms from the 31st period to the 40th.
  Adapt() {
    Json head = parse_json(R"({"format": 1, "clock": "monotonic",
      "rules": {"beta": 0.3, "on": 0.6, "off": 0.3, "confidence": 0.99, "min_change": 0.4, "stale_after": 240,
                "both_ways": false, "published": false},
      "profile": {"snapshot_ms": 1, "period_ms": 100, "stacks": "unwound", "pairs_seen": 1, "series": [
        {"parent": "serve", "child": "read", "kind": "syscall", "measure": "duration", "baseline_ms": 2,
         "spread": 0, "calls": 9, "variation": 0, "probe": "", "binary": "", "build_id": "", "syscalls": [],
         "tracepoints": []}]}})",
                           "the head");
    std::string lines = json_line(head);
    for (int period = 1; period <= 50; ++period) {
      lines += fmt::format("{{\"end_ns\": {}, \"points\": [[{}, null, null, null, 0, \"\"]]}}\n",
                           period * 100 * kMillisecond, period > 30 && period <= 40 ? 9 : 2);
    }
    write_file(path("decisions.jsonl"), lines);
    run_checked({.argv = {"zstd", "-q", path("decisions.jsonl")}}, 60 * kSecond);
  }

  std::string path(const std::string& name = "") const { return scratch_.path() / name; }

  static Json result(Words words) {
    words.insert(words.begin(), {"adapt", "--json"});
    const Output output = run_patlab(words);
    EXPECT_TRUE(output.exit.ok()) << output.err;
    return parse_json(output.out, "adapt");
  }
  static std::string complaint(Words words) {
    words.insert(words.begin(), "adapt");
    const Output output = run_patlab(words);
    EXPECT_EQ(output.exit.code, 2) << output.out;
    return output.err;
  }
  Words replay_under(const std::string& profile) const {
    write_file(path("p.toml"), profile);
    return {"replay", path(), "--profile", path("p.toml")};
  }

  ScratchDir scratch_;
};

TEST_F(Adapt, AReplayGivesEachDecisionWithItsReason) {
  EXPECT_EQ(run_patlab({"adapt", "replay", path()}).out,
            "   3.30 s  on     serve > read\n"
            "                  9 ms is above the forecast of 2 (1.36 to 2.9); the score 0.66 is above 0.6\n"
            "   4.40 s  off    serve > read\n"
            "                  the score 0.23 is below 0.3\n\n"
            "Followed 1 series for 50 periods of 100 ms. Tracing was on for 11 of them.\n");
}

TEST_F(Adapt, AReplayTakesOtherRulesAndItsLogKeepsThem) {
  const Json eager = result({"replay", path(), "--beta", "1", "--out", path("eager")});
  EXPECT_EQ(eager["switches"][0]["on_ns"], 3100 * kMillisecond);
  EXPECT_EQ(eager["switches"][0]["off_ns"], 4100 * kMillisecond);
  EXPECT_EQ(result({"replay", path("eager")}), eager);
  EXPECT_THAT(result({"replay", path(), "--min-change", "4"})["switches"], IsEmpty());
}

TEST_F(Adapt, AProfileSavedOnWindowsReadsTheSame) {
  const Json clean = result(replay_under(kProfile));
  EXPECT_EQ(clean["switches"].size(), 1U);
  EXPECT_EQ(result(replay_under("\xEF\xBB\xBF"
                                "format = 1\r\nperiod_ms = 1e2\r\n\r\n[[series]] # mine\r\nchild = 'read'\r\n"
                                "parent = 'serve'\r\nkind = 'syscall'")),
            clean);
}

TEST_F(Adapt, ASlipInAProfileIsNamedWithItsLine) {
  const auto adding = [&](const char* line) { return complaint(replay_under(kProfile + std::string(line))); };
  EXPECT_THAT(adding("baseline = 2"),
              HasSubstr("p.toml:8: unknown key 'baseline'; did you mean 'baseline_ms'?"));
  EXPECT_THAT(adding("baseline_ms = -2"), HasSubstr("p.toml:8: 'baseline_ms' must be from 0"));
  EXPECT_THAT(adding("spread = nan"), HasSubstr("'spread' must be from 0"));
  EXPECT_THAT(adding("measure = 'Load'"), HasSubstr("did you mean 'load'?"));
  EXPECT_THAT(adding("tracepoints = ['sched:sched_switch']"), HasSubstr("is no name of LTTng's"));
  EXPECT_THAT(adding("[[series]]\nparent = 'serve'\nchild = 'read'\nkind = 'syscall'"),
              HasSubstr("listed twice"));
  EXPECT_THAT(adding("[[series]]\nparent = 'a'\nchild = 'b'"), HasSubstr("has no such readings of a > b"));
  EXPECT_THAT(complaint(replay_under("format = 1")), HasSubstr("has no [[series]]"));
  EXPECT_THAT(complaint(replay_under("format = 2")), HasSubstr("up to format 1"));
}

TEST_F(Adapt, AProfileOfAnotherStepBetweenSnapshotsIsRefused) {
  EXPECT_THAT(complaint(replay_under("snapshot_ms = 0.05\n" + std::string(kProfile))),
              HasSubstr("so their lengths differ"));
  EXPECT_EQ(result(replay_under("snapshot_ms = 1.1\n" + std::string(kProfile)))["switches"].size(), 1U);
}

TEST_F(Adapt, BadUsageIsRefusedBeforeAnythingRuns) {
  EXPECT_THAT(complaint({"lern"}), HasSubstr("did you mean 'learn'?"));
  EXPECT_THAT(complaint({"run"}), HasSubstr("takes one of: -- COMMAND, --pid PID"));
  EXPECT_THAT(complaint({"run", "--vm", "--pid", "1"}), HasSubstr("--vm needs a command"));
  EXPECT_THAT(complaint({"run", "--on", "0.2", "--off", "0.4", "--", "true"}),
              HasSubstr("--off must be from"));
  EXPECT_THAT(complaint({"learn", "--beta", "0.5", "--", "true"}), HasSubstr("--beta is for adapt run"));
  EXPECT_THAT(complaint({"replay", path(), "--watch-only"}), HasSubstr("--watch-only is for adapt run"));
  EXPECT_THAT(complaint({"learn", "--profile", path("decisions.jsonl"), "--", "true"}),
              HasSubstr("may have been edited"));
}

// Debian's bash is stripped, and keeps no frame pointers.
TEST_F(Adapt, LearnsFromSeveralRecordingsOfPerfAndReplaysOne) {
  for (const char* name : {"a.data", "b.data"}) {
    const Words perf{"perf",    "record",       "--no-buildid-cache",
                     "-e",      "cpu-clock:u",  "-c",
                     "2000000", "--call-graph", "dwarf",
                     "-o",      path(name),     "--",
                     "bash",    "-c",           "for ((i = 0; i < 150000; ++i)); do x=$i; done"};
    if (!run_process({.argv = perf}, 120 * kSecond).exit.ok())
      GTEST_SKIP() << "skipped: perf may not sample here";
  }
  const Json profile =
      result({"learn", path("a.data"), path("b.data"), "--period-ms", "20", "--profile", path("p.toml")});
  EXPECT_EQ(profile["snapshot_ms"], 2);
  EXPECT_THAT(read_file(path("p.toml")), HasSubstr("execute_command"));
  const Json replayed = result({"replay", path("a.data"), "--profile", path("p.toml")});
  EXPECT_EQ(replayed["series"], profile["series"].size());
  EXPECT_LT(replayed["never_called"].size(), profile["series"].size());
  EXPECT_THAT(complaint({"replay", path("a.data")}), HasSubstr("needs --profile"));
}

}  // namespace
}  // namespace patlab::cli
