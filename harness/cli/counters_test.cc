#include <gmock/gmock.h>

#include <cstdlib>

#include "base/json.h"
#include "testing/program.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

constexpr std::string_view kStandIn = R"sh(#!/bin/sh
for word; do
  shift
  set -- "$@" "$(printf %s "$word" | sed -E "s|([A-Za-z-]+):u|software/config={},name='\1'/u|g")"
done
exec {} "$@"
)sh";
constexpr int kCpuClock = 0;
constexpr int kAlwaysZero = 9;

class Counting : public ::testing::Test {
 protected:
  // Runs patlab with a perf that gives one of the kernel's software events for each hardware event.
  Output with_stand_in(int software_event, const std::vector<std::string>& arguments) const {
    const fs::path stand_in = dir_.path() / "perf";
    write_file(stand_in, fmt::format(kStandIn, software_event, find_program("perf").value().string()));
    fs::permissions(stand_in, fs::perms::owner_all);
    Launch launch{.argv = {resource_dir() / "../../bin/patlab"},
                  .environment = {{"PATH", dir_.path().string() + ":" + std::getenv("PATH")}}};
    launch.argv.insert(launch.argv.end(), arguments.begin(), arguments.end());
    return run_process(launch, 200 * kSecond);
  }

  fs::path out() const { return dir_.path() / "100% kept"; }

  ScratchDir dir_;
};

TEST_F(Counting, CountersThatReadZeroGiveWayToTheSimulator) {
  with_stand_in(kAlwaysZero, {"run", "branch-mispredicts", "--variant", "induced", "--out", out()});
  EXPECT_EQ(read_json(out() / "trace/recording.json").at("counters"), "simulated");
  const Json result = parse_json(testing::run_patlab({"detect", out(), "--json"}).out, "detect");
  ASSERT_EQ(result.at("findings").size(), 1);
  EXPECT_EQ(result["findings"][0]["culprits"],
            Json::parse(R"([{"kind": "function", "name": "tally_values"}])"));
  EXPECT_THAT(result["findings"][0]["summary"].get<std::string>(), HasSubstr("simulated mispredicts"));
}

TEST_F(Counting, CountersThatCountAreSampledWithPerf) {
  if (!run_process({.argv = {"perf", "stat", "-e", "cpu-clock:u", "true"}}, 60 * kSecond).exit.ok()) {
    GTEST_SKIP() << "skipped: perf may not count here";
  }
  const Output run =
      with_stand_in(kCpuClock, {"run", "branch-mispredicts", "--variant", "induced", "--out", out()});
  ASSERT_TRUE(fs::exists(out() / "trace/recording.json")) << run.out << run.err;
  EXPECT_EQ(read_json(out() / "trace/recording.json").at("counters"), "hardware");
  // By this stand-in, every branch is mispredicted.
  const std::string findings = testing::run_patlab({"detect", out()}).out;
  EXPECT_THAT(findings, HasSubstr("function tally_values"));
  EXPECT_THAT(findings, ::testing::Not(HasSubstr("simulated")));
}

TEST_F(Counting, ACommandThatFailsIsNotRunAgain) {
  const Output output = with_stand_in(kAlwaysZero, {"record", "--counters", "--json", "--out", out(), "--",
                                                    "sh", "-c", "echo hello; exit 3"});
  EXPECT_EQ(parse_json(output.out, "record").at("command_status"), 3);
  EXPECT_THAT(output.err, HasSubstr("hello\n"));
  EXPECT_THAT(output.err, ::testing::Not(HasSubstr("run 2 of 2")));
}

TEST_F(Counting, DetectReadsALonePerfStatFile) {
  const fs::path file = dir_.path() / "my stat.txt";
  write_file(file,
             " Performance counter stats for './sum':\r\n\r\n  1.000.000.000  branches\r\n"
             "    154.500.000  branch-misses  #  15,45% of all branches\r\n");
  const Output output = testing::run_patlab({"detect", file});
  EXPECT_TRUE(output.exit.ok());
  EXPECT_THAT(output.out, HasSubstr("process sum"));
}

}  // namespace
}  // namespace patlab::cli
