#include <gmock/gmock.h>

#include "base/json.h"
#include "testing/paths.h"
#include "testing/program.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class ReportCommand : public ::testing::Test {
 protected:
  fs::path at(const std::string& name) const { return scratch_.path() / name; }

  Output report(std::vector<std::string> arguments, const std::string& out = "out.svg") const {
    arguments.insert(arguments.begin(), {"report", "--out", at(out)});
    return testing::run_patlab(std::move(arguments));
  }

  std::string svg(std::vector<std::string> arguments) const {
    const Output output = report(std::move(arguments));
    EXPECT_EQ(output.exit.code, 0) << output.err;
    return read_file(at("out.svg"));
  }

  std::string error(std::vector<std::string> arguments, const std::string& out = "out.svg") const {
    const Output output = report(std::move(arguments), out);
    EXPECT_EQ(output.exit.code, 2);
    return output.err;
  }

  // Makes a run folder of the corpus's tuning run whose name begins so.
  fs::path unpack(const std::string& stem, const std::string& name) const {
    for (const fs::path& file : fs::directory_iterator(testing::source_dir() / "traces/tuning")) {
      if (!file.filename().string().starts_with(stem) || file.extension() != ".json") continue;
      fs::create_directories(at(name) / "trace");
      run_checked(
          {.argv = {"tar", "-xf", fs::path(file).replace_extension(".tar.zst"), "-C", at(name) / "trace"}},
          60 * kSecond);
      write_file(at(name) / "truth.json", json_document(read_json(file)["truth"]));
    }
    return at(name);
  }

  ScratchDir scratch_;
};

TEST_F(ReportCommand, APatternsNameGivesASlide) {
  EXPECT_THAT(
      svg({"priority-inversion"}),
      AllOf(HasSubstr("<title>priority-inversion: "), HasSubstr("viewBox=\"0 0 1280 720\""),
            HasSubstr(">Induced<"), HasSubstr(">Control<"), HasSubstr(">finding<"), HasSubstr(">Time (ms)<"),
            HasSubstr(">holding a lock<"), Not(HasSubstr("class=")), Not(HasSubstr("NaN"))));
  EXPECT_THAT(svg({"priority-inversion", "--variant", "near-miss"}),
              AllOf(HasSubstr("No finding of priority-inversion"), HasSubstr(">Near miss<"),
                    Not(HasSubstr(">finding<"))));
}

TEST_F(ReportCommand, ARunFindsItsOwnTwinAndNoOther) {
  const fs::path run = unpack("long-sleep-induced", "a/induced");
  unpack("memory-leak-control", "a/control");
  EXPECT_THAT(svg({run}), Not(HasSubstr(">Control<")));
  const fs::path control = unpack("long-sleep-control", "a/induced/control");
  EXPECT_THAT(svg({run}), HasSubstr(">Control<"));
  EXPECT_THAT(svg({run / "trace", "--control", control / "trace"}),
              AllOf(HasSubstr(">Trace<"), HasSubstr(">Control<")));
}

TEST_F(ReportCommand, CountersAreThoseOfTheCulpritsProcess) {
  const auto process = [&](const char* pid, const std::string& counts) {
    write_file(at("counters") / (std::string("cachegrind.out.") + pid),
               "cmd: app\nevents: Ir Bc Bcm\nfl=???\nfn=???\n0 " + counts + "\nsummary: " + counts + "\n");
  };
  fs::create_directory(at("counters"));
  process("10", "900000000 100000000 1230000");
  process("11", "456000000 100000000 43200000");
  process("12", "800000000 100000000 1230000");
  EXPECT_THAT(svg({at("counters")}), AllOf(HasSubstr(">process app (11)<"), HasSubstr(">43.2<"),
                                           HasSubstr(">456<"), Not(HasSubstr(">1.23<"))));
}

TEST_F(ReportCommand, AChecksCasesAreDrawnWithItsThresholds) {
  fs::create_directories(at("check/priority-inversion"));
  const Output deaf = testing::run_patlab({"run", "priority-inversion", "--replay", "--variant", "induced",
                                           "--set", "priority-inversion.min_lost_ms=9000", "--json", "--out",
                                           at("check/priority-inversion/induced")});
  write_file(at("check/check.json"), deaf.out);
  EXPECT_THAT(svg({at("check")}), HasSubstr("No finding of priority-inversion"));
}

TEST_F(ReportCommand, ComparesChecksSideBySide) {
  for (const std::string least : {"50", "9000"}) {
    fs::create_directories(at(least + "/priority-inversion"));
    const Output run = testing::run_patlab({"run", "priority-inversion", "--replay", "--variant", "induced",
                                            "--set", "priority-inversion.min_lost_ms=" + least, "--json",
                                            "--out", at(least + "/priority-inversion/induced")});
    write_file(at(least + "/check.json"), run.out);
  }
  const auto page = [&](const char* other) {
    EXPECT_EQ(report({at("50"), at(other)}, "out.html").err, "");
    return read_file(at("out.html"));
  };
  EXPECT_THAT(page("50"), HasSubstr("The verdicts of all 1 cases are the same."));
  EXPECT_THAT(page("9000"),
              AllOf(HasSubstr("The verdicts differ in 1 of 1 cases"), HasSubstr("0 PASS, 1 FAIL")));
  EXPECT_THAT(svg({at("50"), at("9000"), "--picture", "B-priority-inversion-induced"}),
              HasSubstr("No finding of priority-inversion"));
  EXPECT_THAT(error({at("50"), at("50/priority-inversion")}), HasSubstr("not the folder of a check"));
}

TEST_F(ReportCommand, ListsItsPicturesAndPicksOne) {
  const fs::path trace = unpack("priority-inversion-induced", "run") / "trace";
  const std::string victim = read_json(at("run/truth.json"))["victims"][0]["tid"].dump();
  const Json result =
      parse_json(report({trace, "--critical-path", victim, "--json"}, "out.html").out, "report");
  EXPECT_THAT(result.at("pictures").get<std::vector<std::string>>(),
              ElementsAre("critical-path", "priority-inversion", "timeline"));
  EXPECT_THAT(svg({trace, "--picture", "timeline"}), HasSubstr("<title>The whole trace"));
  EXPECT_THAT(error({trace, "--picture", "timelin"}), HasSubstr("did you mean 'timeline'"));
  EXPECT_THAT(error({trace, "--critical-path", "99999"}), HasSubstr("thread 99999 was not scheduled"));
}

TEST_F(ReportCommand, ReplacesOnlyAnEarlierReport) {
  write_file(at("mine.html"), "<html>mine</html>");
  EXPECT_THAT(error({"long-sleep"}, "mine.html"),
              HasSubstr("mine.html: exists, and is not an earlier report"));
  EXPECT_EQ(read_file(at("mine.html")), "<html>mine</html>");
  for (int time = 0; time < 2; ++time) EXPECT_EQ(report({"long-sleep"}, "out.html").exit.code, 0);
}

TEST_F(ReportCommand, BadInputIsNamed) {
  EXPECT_THAT(error({"oom-kil"}), HasSubstr("did you mean 'oom-kill'"));
  EXPECT_THAT(error({"long-sleep"}, "out.png"), HasSubstr("must end in .html or .svg"));
  EXPECT_THAT(error({at("none")}), HasSubstr("none"));
  const auto of_json = [&](std::string_view text) {
    write_file(at("result.json"), text);
    return error({at("result.json")});
  };
  EXPECT_THAT(of_json("[1]"), HasSubstr("result.json: not a result of"));
  EXPECT_THAT(of_json(R"({"command": "check", "format": 99})"),
              AllOf(HasSubstr("result.json"), HasSubstr("99")));
  EXPECT_THAT(of_json(R"({"command": "validate", "format": 1})"),
              AllOf(HasSubstr("result.json"), HasSubstr("detector")));
  EXPECT_FALSE(fs::exists(at("out.svg")));
}

TEST_F(ReportCommand, EachPatternsPageShowsItsPicture) {
  const Json list = parse_json(testing::run_patlab({"list", "--json"}).out, "list");
  for (const Json& pattern : list.at("patterns")) {
    const std::string name = pattern.at("name"), picture = "pictures/" + name + ".svg";
    EXPECT_THAT(read_file(testing::source_dir() / "docs/patterns" / (name + ".md")),
                HasSubstr("](../" + picture + ")"));
    EXPECT_LT(fs::file_size(testing::source_dir() / "docs" / picture), 60'000) << name;
  }
}

}  // namespace
}  // namespace patlab::cli
