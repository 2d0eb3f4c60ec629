#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "base/json.h"
#include "base/text.h"
#include "testing/paths.h"
#include "testing/program.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::run_patlab;

Json json_of(const Output& output) { return parse_json(output.out, output.err); }

TEST(Validate, TheShippedCorpusPasses) {
  const Output output = run_patlab({"validate", "--json"});
  const Json result = json_of(output);
  for (const Json& each : result.at("cases"))
    EXPECT_EQ(each.at("verdict"), "PASS") << each.at("name") << each.at("reason");
  EXPECT_EQ(output.exit.code, 0);
  for (const char* rate : {"precision", "recall", "culprit"}) {
    EXPECT_GE(result.at("totals").at("judging").at(rate).at("value"), 0.99) << rate;
  }
}

// A corpus of one pattern's tuning runs, which a test may damage.
class SmallCorpus : public ::testing::Test {
 protected:
  SmallCorpus() {
    const fs::path shipped = testing::source_dir() / "traces";
    fs::create_directories(corpus_ / "tuning");
    fs::create_directory_symlink(shipped / "shared", corpus_ / "shared");
    for (const fs::path& file : fs::directory_iterator(shipped / "tuning")) {
      const std::string name = file.filename();
      if (!name.starts_with("thread-swamping-")) continue;
      fs::copy(file, corpus_ / "tuning");
      if (name.starts_with("thread-swamping-induced") && name.ends_with(".json"))
        label_ = corpus_ / "tuning" / name;
    }
    archive_ = fs::path(label_).replace_extension(".tar.zst");
  }

  Output validate(std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {"validate", corpus_});
    return run_patlab(arguments);
  }
  std::string refusal() const {
    const Output output = validate();
    EXPECT_EQ(output.exit.code, 2);
    return output.err;
  }
  void edit_label(const std::string& from, const std::string& to) const {
    write_file(label_, absl::StrReplaceAll(read_file(label_), {{from, to}}));
  }
  std::string file(const char* name) const { return scratch_.path() / name; }

  ScratchDir scratch_;
  fs::path corpus_ = scratch_.path() / "my corpus";
  fs::path label_;
  fs::path archive_;
};

TEST_F(SmallCorpus, ADamagedArchiveIsNamed) {
  fs::resize_file(archive_, 1000);
  EXPECT_THAT(refusal(), HasSubstr(archive_.string() + ": damaged"));
  fs::remove(archive_);
  EXPECT_THAT(refusal(), HasSubstr(archive_.string() + ": No such file"));
}

TEST_F(SmallCorpus, AWrongChecksumIsNamed) {
  edit_label(read_json(label_).at("checksum"), "0123");
  EXPECT_THAT(refusal(), AllOf(HasSubstr(archive_.string()), HasSubstr("not 0123")));
}

TEST_F(SmallCorpus, AMissingLabelIsNamed) {
  fs::remove(label_);
  EXPECT_THAT(refusal(), HasSubstr(label_.filename().string() + ", is missing"));
}

TEST_F(SmallCorpus, ANewerFormatIsNamed) {
  edit_label("\"format\": 1", "\"format\": 2");
  EXPECT_THAT(refusal(), HasSubstr(label_.string() + ": format 2 is newer"));
}

TEST_F(SmallCorpus, ALabelSavedOnWindowsReadsTheSame) {
  const std::string clean = validate().out;
  write_file(label_, "\xEF\xBB\xBF" + absl::StrReplaceAll(read_file(label_), {{"\n", "\r\n\r\n"}}));
  EXPECT_EQ(validate().out, clean);
}

TEST_F(SmallCorpus, ADetectorThatBreaksIsNeverQuiet) {
  for (const auto& [command, reason] :
       {std::pair{"echo oops >&2; kill -SEGV $$ #", "was ended by SIGSEGV\noops"},
        {"echo stuck >&2; sleep 60 #", "did not finish within 500 ms\nstuck"},
        {"echo hello", "not valid JSON"},
        {"echo '{}' #", "key 'findings' not found"},
        {R"(echo '{"findings": [{"pattern": "oom"}]}' #)", "did you mean 'oom-kill'"}}) {
    const Output output = validate({"--detector", command, "--timeout", "0.5", "--json"});
    EXPECT_EQ(output.exit.code, 1);
    const Json result = json_of(output);
    for (const Json& each : result.at("cases")) {
      EXPECT_EQ(each.at("verdict"), "BROKEN");
      EXPECT_THAT(each.at("reason").get<std::string>(), HasSubstr(reason));
    }
    EXPECT_FALSE(result.contains("totals"));
  }
}

TEST_F(SmallCorpus, ADetectorIsHandedNothingThatTellsTheLabel) {
  const std::string spy =
      "spy() { { echo \"$1\"; find \"$1/../..\"; cat \"$1\"/*.json; grep -ao stress-ng \"$1\"/perf.data; } "
      ">>" +
      shell_quote(file("seen")) + " 2>/dev/null; echo '{\"findings\": []}'; }; spy";
  EXPECT_THAT(validate({"--detector", spy}).out, HasSubstr("missed: thread-swamping is quiet"));
  EXPECT_THAT(read_file(file("seen")),
              AllOf(HasSubstr("perf.data"), Not(HasSubstr("swamping")), Not(HasSubstr("induced")),
                    Not(HasSubstr("control")), Not(HasSubstr("truth")), Not(HasSubstr("stress"))));
}

TEST_F(SmallCorpus, BothExamplesPassOnThePatternThatTheyClaim) {
  for (const fs::path& example : {testing::source_dir() / "examples" / "swamping.py",
                                  resource_dir() / ".." / ".." / "bin" / "example-swamping"}) {
    const Output output =
        validate({"--detector", shell_quote(example.native()), "--patterns", "thread-swamping"});
    EXPECT_EQ(output.exit.code, 0) << example << output.out << output.err;
  }
}

TEST_F(SmallCorpus, ARegressionFailsAndAFixIsListed) {
  const std::string main =
      json_of(run_patlab({"explain", "thread-swamping", "--json"})).at("thresholds").at(0).at("name");
  const std::string mute = "thread-swamping." + main + "=0";
  ASSERT_EQ(validate({"--save-baseline", file("good")}).exit.code, 0);
  const Output broke = validate({"--baseline", file("good"), "--save-baseline", file("bad"), "--set", mute});
  EXPECT_EQ(broke.exit.code, 1);
  EXPECT_THAT(broke.out,
              AllOf(HasSubstr("Broke:\n  tuning/thread-swamping-induced"), HasSubstr("0 fixed, 1 broke")));
  EXPECT_EQ(validate({"--baseline", file("bad"), "--set", mute}).exit.code, 0);
  EXPECT_THAT(validate({"--baseline", file("bad")}).out, HasSubstr("1 fixed, 0 broke"));

  write_file(file("notes"), "mine");
  EXPECT_EQ(validate({"--save-baseline", file("notes")}).exit.code, 2);
  EXPECT_EQ(read_file(file("notes")), "mine");
}

TEST_F(SmallCorpus, AMuteDetectorFailsWhateverIsRequired) {
  for (const char* required : {"firing", "place", "culprit"}) {
    EXPECT_EQ(validate({"--require", required, "--detector", R"(echo '{"findings": []}' #)"}).exit.code, 1)
        << required;
  }
}

TEST_F(SmallCorpus, ResultsUnderOtherRequirementsDoNotCompare) {
  validate({"--save-baseline", file("all")});
  EXPECT_THAT(validate({"--baseline", file("all"), "--require", "place"}).err,
              HasSubstr("was saved with --require firing,place,culprit"));
  write_file(file("1"), validate({"--shard", "1/2", "--json"}).out);
  write_file(file("2"), validate({"--shard", "2/2", "--json", "--require", "place"}).out);
  EXPECT_THAT(run_patlab({"merge", file("1"), file("2")}).err, HasSubstr("another --require"));
  EXPECT_THAT(validate({"--shard", "9/9"}).err, HasSubstr("shard 9/9 is empty"));
}

TEST_F(SmallCorpus, ShardsMergeIntoTheWhole) {
  write_file(file("1"), validate({"--shard", "1/2", "--json"}).out);
  write_file(file("2"), validate({"--shard", "2/2", "--json"}).out);
  EXPECT_EQ(run_patlab({"merge", file("2"), file("1"), "--json", "--junit", file("xml")}).out,
            validate({"--json"}).out);
  EXPECT_THAT(read_file(file("xml")), HasSubstr("name=\"tuning/thread-swamping-control"));
  EXPECT_THAT(run_patlab({"merge", file("1")}).err, HasSubstr("shard 2/2 is missing"));
  EXPECT_THAT(run_patlab({"merge", file("1"), file("1")}).err, HasSubstr("given twice"));
}

TEST_F(SmallCorpus, ShardsMergeOnlyWithTheSameThresholds) {
  const std::string low = "priority-inversion.min_lost_ms=7";
  write_file(file("same.toml"), "[priority-inversion]\nmin_lost_ms = 7.0\n");
  write_file(file("1"), validate({"--shard", "1/2", "--json", "--set", low}).out);
  write_file(file("2"), validate({"--shard", "2/2", "--json", "--settings", file("same.toml")}).out);
  EXPECT_EQ(json_of(run_patlab({"merge", file("1"), file("2"), "--json"})).at("settings"),
            Json::array({low}));
  write_file(file("2"), validate({"--shard", "2/2", "--json"}).out);
  EXPECT_THAT(run_patlab({"merge", file("1"), file("2")}).err, HasSubstr("other --set values (none)"));

  // A run's JSON is a check's.
  Json shard = json_of(run_patlab({"run", "long-sleep", "--replay", "--json", "--set", low}));
  shard["shard"] = "1/2";
  write_file(file("1"), shard.dump());
  shard = json_of(run_patlab({"run", "oom-kill", "--replay", "--json"}));
  shard["shard"] = "2/2";
  write_file(file("2"), shard.dump());
  const Output refused = run_patlab({"merge", file("1"), file("2")});
  EXPECT_EQ(refused.exit.code, 2);
  EXPECT_THAT(refused.err, HasSubstr(low));
}

TEST_F(SmallCorpus, AThresholdSweepTradesRecallForPrecision) {
  const std::vector<std::string> sweep{"sweep", "thread-swamping", "--threshold",
                                       "main",  "--corpus",        corpus_};
  EXPECT_THAT(run_patlab(sweep).out, AllOf(HasSubstr("in use"), HasSubstr("precision\n 1.0 |")));
  std::vector<std::string> chosen = sweep;
  chosen.insert(chosen.end(), {"--values", "0,0.5", "--json"});
  const Json points = json_of(run_patlab(chosen)).at("points");
  EXPECT_EQ(points.at(0).at("recall").at("value"), 0);
  EXPECT_EQ(points.at(1).at("recall").at("value"), 1);
}

TEST_F(SmallCorpus, UsersLabelTheirOwnTraces) {
  const std::string trace = file("my trace");
  fs::create_directory(trace);
  run_checked({.argv = {"tar", "-xf", archive_, "-C", trace}}, 60 * kSecond);
  const Json truth = read_json(label_).at("truth");
  corpus_ = scratch_.path() / "new";
  const auto label = [&](const Json& typed) {
    write_file(file("truth"), typed.dump());
    return run_patlab({"label", trace, "--corpus", corpus_, "--truth", file("truth")});
  };
  EXPECT_THAT(label({{"patern", "thread-swamping"}}).err,
              HasSubstr("truth: unknown key 'patern'; did you mean 'pattern'?"));
  EXPECT_THAT(label({{"pattern", "thread-swamping"}, {"confirmed", false}}).err,
              HasSubstr("the witness did not confirm"));
  EXPECT_THAT(label({{"pattern", "oom-kill"}, {"also_present", {"swamping"}}}).err,
              HasSubstr("did you mean 'thread-swamping'"));
  EXPECT_THAT(
      label({{"pattern", "oom-kill"}, {"culprits", Json::array({{{"kind", "process"}, {"pdi", 5}}})}}).err,
      HasSubstr("no finding could match"));
  EXPECT_THAT(label({{"pattern", "oom-kill"}, {"begin_ns", 81.2}, {"end_ns", 95.0}}).err,
              HasSubstr("lie outside the trace"));
  const Json typed = {{"pattern", "thread-swamping"},
                      {"culprits", truth.at("culprits")},
                      {"accomplices", truth.at("accomplices")}};
  EXPECT_EQ(label(typed).exit.code, 0);
  EXPECT_THAT(label(typed).err, HasSubstr("has this run already"));
  EXPECT_EQ(json_of(validate({"--json"})).at("totals").at("all").at("culprit").at("right"), 1);
}

}  // namespace
}  // namespace patlab::cli
