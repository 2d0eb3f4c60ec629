// What needs a guest or a terminal is in ci/live/hold.sh.
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include "base/json.h"
#include "testing/program.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::run_patlab;

Json json_of(std::vector<std::string> arguments) {
  arguments.emplace_back("--json");
  const Output output = run_patlab(arguments);
  EXPECT_TRUE(output.exit.ok()) << output.err;
  return parse_json(output.out, "output");
}

// In an empty folder, with no way to start a guest.
Output replay(const ScratchDir& folder, const std::string& pattern, const std::string& colour) {
  return run_process(
      {.argv = {resource_dir() / "../../bin/patlab", "run", pattern, "--replay", "--color", colour},
       .environment = {{"LC_ALL", "C"}, {"COLUMNS", "80"}, {"PATLAB_CACHE", "/dev/null"}},
       .directory = folder.path()},
      60 * kSecond);
}

TEST(Run, EveryPatternHasAStoryThatFits80Columns) {
  const ScratchDir folder;
  const Json list = json_of({"list"});
  for (const Json& pattern : list.at("patterns")) {
    const Output story = replay(folder, pattern.at("name"), "auto");
    EXPECT_TRUE(story.exit.ok()) << story.out << story.err;
    EXPECT_THAT(story.out, AllOf(ContainsRegex("fired +quiet\n"), ContainsRegex("\nVerdict +PASS +PASS\n"),
                                 HasSubstr("\nCulprit "), HasSubstr("\nFix "),
                                 ContainsRegex("\nInduced .{19,30}[-#_.,~=+*wLS% ]{35}"),
                                 HasSubstr("Replayed"), Not(HasSubstr("\x1b"))));
    for (const auto line : absl::StrSplit(story.out, '\n')) EXPECT_LE(line.size(), 80U) << line;
  }
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(Run, ColourChangesNothingElse) {
  const ScratchDir folder;
  std::string story = replay(folder, "thread-swamping", "always").out;
  EXPECT_THAT(story, HasSubstr("\x1b[0m"));
  for (auto at = story.find('\x1b'); at != std::string::npos; at = story.find('\x1b', at))
    story.erase(at, story.find('m', at) + 1 - at);
  EXPECT_EQ(story, replay(folder, "thread-swamping", "never").out);
}

TEST(Run, ItsFolderIsTheInducedRunWithTheControlInside) {
  const ScratchDir scratch;
  const fs::path out = scratch.path() / "run";
  const Json cases = json_of({"run", "tcp-retransmits", "--replay", "--out", out}).at("cases");
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[0]["run"], out.string());
  EXPECT_EQ(cases[1]["variant"], "control");
  EXPECT_THAT(read_file(out / "report.html"), AllOf(HasSubstr("\"Induced\""), HasSubstr("\"Control\"")));
  EXPECT_EQ(json_of({"detect", out}).at("findings"), cases[0]["findings"]);
  EXPECT_EQ(json_of({"detect", cases[1]["run"]}).at("findings"), Json::array());
  json_of({"label", out, out / "control", "--corpus", scratch.path() / "corpus"});
  EXPECT_EQ(json_of({"validate", scratch.path() / "corpus"}).at("cases").size(), 2);
}

TEST(Run, AReplayIsOfTheSettingsThatWereAskedFor) {
  const Json cases = json_of({"run", "priority-inversion", "--replay", "--set", "burst_ms=15"}).at("cases");
  EXPECT_EQ(cases[0]["parameters"]["burst_ms"], 15);
  EXPECT_NEAR(cases[0]["truth"]["witness"]["median_wait_ms"].get<double>(), 15 + 3, 3);
  EXPECT_FALSE(cases[0].contains("run"));
  const Output missing = run_patlab({"run", "priority-inversion", "--replay", "--set", "burst_ms=16"});
  EXPECT_EQ(missing.exit.code, 2);
  EXPECT_THAT(missing.err, HasSubstr("burst_ms 15, 35, 50, 75, and not 16"));
}

// The corpus has these on different seeds, and so with other names and another onset.
TEST(Run, AReplayedSettingHasItsControlBesideIt) {
  const Output story = run_process({.argv = {resource_dir() / "../../bin/patlab", "run", "priority-inversion",
                                             "--replay", "--set", "burst_ms=75"},
                                    .environment = {{"LC_ALL", "C"}, {"COLUMNS", "80"}}},
                                   60 * kSecond);
  // The first lock wait begins with the finding, a fifth of the way into both lanes.
  for (const std::string side : {"Induced", "Control"})
    EXPECT_THAT(story.out, ContainsRegex("\n" + side + " +victim task-[0-9]+ real-time 30 +[^L ]{7,9}L"));
}

TEST(Run, AReplayIsDiagnosedAnew) {
  const Output deaf =
      run_patlab({"run", "priority-inversion", "--replay", "--set", "priority-inversion.min_lost_ms=9000"});
  EXPECT_EQ(deaf.exit.code, 1);
  EXPECT_THAT(deaf.out, AllOf(ContainsRegex("Finding +None"), ContainsRegex("FAIL +Induced: missed")));
}

TEST(Run, AVariantIsToldAlone) {
  const Json cases =
      json_of({"run", "oom-kill", "--replay", "--variant", "near-miss", "--form", "reclaim"}).at("cases");
  ASSERT_EQ(cases.size(), 1);
  EXPECT_EQ(cases[0]["form"], "reclaim");
}

TEST(Run, HoldPrintsALineOfJsonForEachRound) {
  const Json round = json_of({"run", "cache-misses", "--hold", "--rounds", "1", "--variant", "control"});
  EXPECT_EQ(round.at("cause"), false);
  // The control, timed against itself.
  EXPECT_EQ(round.at("witness").at("vs_control"), 1);
  EXPECT_EQ(round.at("harm"), false);
}

TEST(Run, RefusesOptionsThatWouldDoNothing) {
  for (const std::vector<std::string>& options :
       std::vector<std::vector<std::string>>{{"--replay", "--hold"},
                                             {"--rounds", "2"},
                                             {"--corpus", "x"},
                                             {"--hold", "--out", "x"},
                                             {"--replay", "--here"},
                                             {"--replay", "--small-buffers"},
                                             {"--hold", "--set", "priority-inversion.min_lost_ms=1"},
                                             {"--replay", "--seed", "1"}}) {
    std::vector<std::string> arguments{"run", "long-sleep"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    EXPECT_EQ(run_patlab(arguments).exit.code, 2) << options[0];
  }
}

}  // namespace
}  // namespace patlab::cli
