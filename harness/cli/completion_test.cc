// ci/live/completion.sh presses Tab in the shells themselves.
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include "base/json.h"
#include "testing/program.h"

namespace patlab::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::run_patlab;
using Words = std::vector<std::string>;

// "files" or "words", then the words.
Words offered(const std::string& line) {
  Words words =
      absl::StrSplit(run_patlab({"completion", "bash", "--line", line}).out, '\n', absl::SkipEmpty());
  for (std::string& word : words) word.resize(std::min(word.size(), word.find('\t')));
  return words;
}

// The first word of each line of the help that is indented by two spaces and starts with `start`.
Words listed(Words arguments, const std::string& start) {
  arguments.emplace_back("--help");
  Words words;
  for (const std::string& line : Words(absl::StrSplit(run_patlab(arguments).out, '\n'))) {
    if (line.size() < 3 || !line.starts_with("  " + start) || line[2] == ' ' || line.starts_with("  -h"))
      continue;
    if (!start.empty() || line[2] != '-') words.push_back(line.substr(2, line.find(' ', 2) - 2));
  }
  return words;
}

TEST(Completion, FollowsTheLine) {
  EXPECT_THAT(offered("patlab det"), ElementsAre("words", "detect"));
  EXPECT_THAT(offered("patlab run memory-"),
              ::testing::IsSupersetOf({"words", "memory-fragmentation", "memory-leak"}));
  EXPECT_THAT(offered("patlab run --seed 3 --replay oom"), ElementsAre("words", "oom-kill"));
  EXPECT_THAT(offered("patlab run tlb-misses --form "), ElementsAre("words", "data", "code"));
  EXPECT_THAT(offered("patlab run --out 'a b' priority-inversion --set i"), ElementsAre("words", "inherit="));
  EXPECT_THAT(offered("patlab run oom-kill --variant=c"), ElementsAre("words", "--variant=control"));
  EXPECT_THAT(offered("patlab detect --patterns oom-kill,tc"),
              ElementsAre("words", "oom-kill,tcp-retransmits"));
  EXPECT_THAT(offered("patlab detect x --set priority-inversion.min_lo"),
              ElementsAre("words", "priority-inversion.min_lost_ms="));
  EXPECT_THAT(offered("patlab report oo"), ElementsAre("files", "oom-kill"));
  EXPECT_THAT(offered("patlab lab gr"), ElementsAre("words", "grade"));
  EXPECT_THAT(offered("patlab lab grade "), ElementsAre("files"));
  EXPECT_THAT(offered("patlab detect a "), ElementsAre("files"));
  EXPECT_THAT(offered("patlab shell -- ls --"), ElementsAre("files"));
  EXPECT_THAT(offered("patlab run oom-kill --seed "), ElementsAre("words"));
  EXPECT_THAT(offered("patlab nothing "), ElementsAre("words"));
}

TEST(Completion, AndTheManPageHaveEveryCommandOptionAndPattern) {
  const ScratchDir scratch;
  write_file(scratch.path() / "patlab.1", run_patlab({"man"}).out);
  const Output shown = run_process(
      {{"groff", "-man", "-ww", "-Tascii", "-P-cbou", scratch.path() / "patlab.1"}}, 60 * kSecond);
  EXPECT_EQ(shown.err, "");

  const Words commands = listed({}, "");
  EXPECT_GE(commands.size(), 20U);
  EXPECT_THAT(offered("patlab "), ::testing::IsSupersetOf(commands));
  for (const std::string& command : commands) {
    const auto heading = shown.out.find("\n   " + command + "\n");
    ASSERT_NE(heading, std::string::npos) << command;
    const std::string section =
        shown.out.substr(heading, shown.out.find("\n       patlab ", heading + command.size() + 6) - heading);
    const Words options = listed({command}, "--");
    EXPECT_THAT(offered("patlab " + command + " --"), ::testing::IsSupersetOf(options));
    for (const std::string& option : options) EXPECT_THAT(section, HasSubstr("\n       " + option));
  }
  const Json list = parse_json(run_patlab({"list", "--json"}).out, "list");
  for (const Json& pattern : list.at("patterns"))
    EXPECT_THAT(shown.out, HasSubstr(pattern.at("name").get<std::string>()));
}

}  // namespace
}  // namespace patlab::cli
