// Whatever a process calls itself stays text, in every command that prints names.
#include <absl/strings/ascii.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <pugixml.hpp>

#include "base/json.h"
#include "testing/program.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using testing::run_patlab;

const std::string kMarkup = "</script><b>\"&";
const std::string kEscapes = "\x1b]0;x\a\x1b[2J\r\x9b\xc2\x9b";
const std::string kEscapesShown = R"(\x1b]0;x\x07\x1b[2J\x0d\x9b\xc2\x9b)";
const std::string kFormula = "=1+1,\"\n@x";

// Writes `name` over every `old`, in each tracer's events. The fields that hold names have room for it.
void rename(const fs::path& run, const std::string& old, const std::string& name) {
  for (const fs::path& file : fs::recursive_directory_iterator(run / "trace")) {
    if (!file.filename().native().starts_with("events_") && file.filename() != "perf.data") continue;
    std::string bytes = read_file(file);
    for (auto at = bytes.find(old + '\0'); at != std::string::npos; at = bytes.find(old + '\0', at + 1))
      bytes.replace(at, name.size() + 1, name + '\0');
    write_file(file, bytes);
  }
}

bool steers_a_terminal(const std::string& text) {
  const auto is_control = [](char c) { return c != '\n' && (absl::ascii_iscntrl(c) || c == '\x9b'); };
  return std::ranges::any_of(text, is_control);
}

class HostileNames : public ::testing::Test {
 protected:
  fs::path replayed(const std::string& pattern) const {
    fs::path run = scratch_.path() / pattern;
    EXPECT_TRUE(run_patlab({"run", pattern, "--replay", "--variant", "induced", "--out", run}).exit.ok());
    return run;
  }

  // A priority inversion whose three threads have the three names.
  std::string hostile_run() {
    const fs::path run = replayed("priority-inversion");
    const Json truth = read_json(run / "truth.json");
    victim_ = truth["victims"][0]["tid"].dump();
    rename(run, truth["victims"][0]["comm"], kEscapes);
    rename(run, truth["culprits"][0]["comm"], kMarkup);
    rename(run, truth["culprits"][1]["comm"], kFormula);
    return run;
  }

  static void expect_text(const std::vector<std::string>& arguments, const std::vector<std::string>& names) {
    const Output output = run_patlab(arguments);
    SCOPED_TRACE(::testing::PrintToString(arguments));
    EXPECT_LT(output.exit.shell_status(), 2) << output.err;
    EXPECT_FALSE(steers_a_terminal(output.out + output.err));
    for (const std::string& name : names) EXPECT_TRUE(output.out.find(name) != std::string::npos) << name;
  }

  std::string path(const char* name) const { return scratch_.path() / name; }

  const ScratchDir scratch_;
  std::string victim_;
};

TEST_F(HostileNames, StayTextOnTheTerminal) {
  const std::string run = hostile_run();
  expect_text({"detect", run}, {kMarkup, kEscapesShown});
  expect_text({"threads", run, "--top", "100"}, {kMarkup, kEscapesShown});
  expect_text({"events", run, "--side-band"}, {R"(</script><b>\"&)", kEscapesShown});
  expect_text({"latency", run, "--kind", "sched", "--by-thread", "--top", "100"}, {kEscapesShown});
  expect_text({"critical-path", run, "--tid", victim_, "--timeline", "--top", "100"},
              {kMarkup, kEscapesShown});
  write_file(path("never.ltl"),
             "per name in sched_switch.next_comm:\nG !(sched_switch.next_tid = " + victim_ + ")\n");
  expect_text({"monitor", path("never.ltl"), run}, {kEscapesShown});
  expect_text({"label", run, "--corpus", path("corpus")}, {});
  expect_text({"run", "priority-inversion", "--variant", "induced", "--replay", "--corpus", path("corpus")},
              {kMarkup, kEscapesShown});

  const Output misspelt = run_patlab({"threads", run, "--comm", "\x1b]0;y"});
  EXPECT_EQ(misspelt.exit.code, 2);
  EXPECT_FALSE(steers_a_terminal(misspelt.err));
}

TEST_F(HostileNames, StayTextInBlame) {
  // It names programs, and not threads.
  const fs::path run = replayed("blame");
  rename(run, "work", "\x1b[2J");
  const fs::path programs = run / "trace/symbols/root/usr/lib/patlab";
  fs::rename(programs / "work", programs / "\x1b[2J");
  expect_text({"blame", run, "--folded", path("stacks")}, {R"(\x1b[2J)"});
  EXPECT_FALSE(steers_a_terminal(read_file(path("stacks"))));
}

TEST_F(HostileNames, StayOneCellInCsv) {
  const Output csv = run_patlab({"events", hostile_run(), "--format", "csv", "--name", "sched_switch"});
  EXPECT_FALSE(steers_a_terminal(csv.out));
  write_file(path("events.csv"), csv.out);
  const Output read =
      run_process({{"sqlite3", "-json", ":memory:", ".import --csv " + path("events.csv") + " events",
                    "select distinct next_comm as name from events"}},
                  60 * kSecond);
  EXPECT_EQ(read.err, "");
  std::vector<std::string> names;
  for (const Json& row : parse_json(read.out, "sqlite3")) names.push_back(row.at("name"));
  // A spreadsheet takes a cell that starts with an apostrophe for text.
  EXPECT_THAT(names, ::testing::IsSupersetOf({kMarkup, kEscapesShown, std::string("'=1+1,\"\\x0a@x")}));
}

TEST_F(HostileNames, StayTextInJunit) {
  const std::string run = hostile_run();
  // As a control it is a false alarm, whose message has the names too.
  Json truth = read_json(run + "/truth.json");
  expect_text({"label", run, "--corpus", path("corpus"), "--name", "right"}, {});
  truth["variant"] = "control";
  truth["witness"]["median_wait_ms"] = 0;
  write_file(run + "/truth.json", json_document(truth));
  expect_text({"label", run, "--corpus", path("corpus"), "--name", "wrong"}, {});
  expect_text({"validate", path("corpus"), "--junit", path("validate.xml")}, {kMarkup});
  write_file(path("1.json"), run_patlab({"validate", path("corpus"), "--json"}).out);
  expect_text({"merge", path("1.json"), "--junit", path("merge.xml")}, {kMarkup});
  // A run's JSON is a check's.
  write_file(path("2.json"), run_patlab({"run", "priority-inversion", "--variant", "control", "--replay",
                                         "--corpus", path("corpus"), "--json"})
                                 .out);
  expect_text({"merge", path("2.json"), "--junit", path("check.xml")}, {kMarkup});

  for (const char* name : {"validate.xml", "merge.xml", "check.xml"}) {
    SCOPED_TRACE(name);
    EXPECT_FALSE(steers_a_terminal(read_file(path(name))));
    pugi::xml_document document;
    ASSERT_TRUE(document.load_file(path(name).c_str()));
    EXPECT_TRUE(document.select_nodes("//b").empty());
    const pugi::xml_node failure = document.select_node("//failure").node();
    EXPECT_THAT(failure.attribute("message").value(), HasSubstr(kMarkup));
    EXPECT_THAT(failure.text().get(), HasSubstr(kMarkup));
  }
}

}  // namespace
}  // namespace patlab::cli
