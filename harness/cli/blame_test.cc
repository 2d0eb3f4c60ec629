#include <gmock/gmock.h>

#include "base/json.h"
#include "testing/program.h"
#include "testing/synthetic.h"
#include "trace/perf/writer.h"

namespace patlab::cli {
namespace {

using ::testing::HasSubstr;
using testing::run_patlab;

// Ten functions read 20 times each. It takes the one at 0x103 5 ms, and the others 0.1 ms.
std::string planted_trace() {
  const auto format = [](std::uint64_t id, const char* name) {
    return trace::perf::Writer::Format{
        id, "syscalls",
        fmt::format("name: {}\nID: {}\nformat:\n\tfield:unsigned short common_type;\toffset:0;\tsize:2;\t"
                    "signed:0;\n\n\tfield:long ret;\toffset:8;\tsize:8;\tsigned:1;\n\nprint fmt: \"\"\n",
                    name, id)};
  };
  trace::perf::Writer writer;
  writer.with_callchains = true;
  writer.header({format(1, "sys_enter_read"), format(2, "sys_exit_read")}, {.cpus = 1}, CLOCK_MONOTONIC);
  trace::perf::Writer::Where where{kSecond, 0, 7, 7};
  writer.comm(where, "a;b");
  where.tid = 9;
  writer.comm(where, "worker");
  const std::string raw(16, '\0');
  for (std::uint64_t call = 0; call < 200; ++call) {
    const std::array<std::uint64_t, 3> stack{0x10, 0x100 + call % 10, 0x900};
    writer.sample(1, where, raw, stack);
    where.time += call % 10 == 3 ? 5 * kMillisecond : 100 * kMicrosecond;
    writer.sample(2, where, raw);
    where.time += kMicrosecond;
  }
  return writer.bytes;
}

class BlameCommand : public ::testing::Test {
 protected:
  BlameCommand() { write_file(file("perf.data"), planted_trace()); }

  std::string file(const char* name) const { return scratch_.path() / name; }
  Output blame(std::vector<std::string> options) const {
    options.insert(options.begin(), {"blame", file("perf.data")});
    return run_patlab(options);
  }

  ScratchDir scratch_;
};

TEST_F(BlameCommand, NamesTheSuspectFoldsItsStacksAndPlansItsTracing) {
  const Json result =
      parse_json(blame({"--json", "--folded", file("folded"), "--plan", file("plan")}).out, "blame");
  ASSERT_EQ(result.at("suspects").size(), 1U);
  EXPECT_EQ(result["suspects"][0].at("lost_ns"), 98 * kMillisecond);
  EXPECT_EQ(result["suspects"][0].at("evidence")[0].at("paths")[0].at("path"), Json({"0x900", "0x103"}));
  EXPECT_EQ(read_file(file("folded")), "a:b;0x900;0x103;0x10;[syscall: read] 100000\n");
  EXPECT_EQ(read_json(file("plan")).at("syscalls"), Json({"read"}));
  EXPECT_THAT(blame({}).out, HasSubstr("1. 0x103 lost 98.0 ms"));
  EXPECT_THAT(blame({"--published"}).out, HasSubstr("0.10 (0.07 to 0.15)"));
}

TEST_F(BlameCommand, TheUserChoosesWhatIsSlowAndWhose) {
  EXPECT_THAT(blame({"--limit-ms", "5"}).out, HasSubstr("No function stands out.\n0 of 200"));
  EXPECT_THAT(blame({"--percentile", "90"}).out, HasSubstr("20 of 200"));
  EXPECT_THAT(blame({"--percentile", "95"}).out, HasSubstr("\n0 of 200"));
  EXPECT_THAT(blame({"--tid", "8"}).err, HasSubstr("no thread matches --tid 8"));
  EXPECT_THAT(blame({"--kind", "block"}).err, HasSubstr("perf.data: no call stacks"));
  EXPECT_THAT(blame({"--percentile", "100"}).err, HasSubstr("--percentile must be"));
}

TEST_F(BlameCommand, CommNamesAThreadOrItsProcess) {
  for (const char* name : {"worker", "a;b"})
    EXPECT_THAT(blame({"--comm", name}).out, HasSubstr("1. 0x103 lost 98.0 ms"));
}

TEST_F(BlameCommand, ARangeWithoutWaitsIsNoAllClear) {
  const Output output = blame({"--begin", "+1ms", "--end", "+1ms"});
  EXPECT_EQ(output.exit.code, 2);
  EXPECT_THAT(output.err, HasSubstr("no wait with a stack both begins and ends in that range"));
}

TEST_F(BlameCommand, PerfAndLttngStacksGiveTheSameScores) {
  const testing::Scenario scenario{.frames = 8};
  testing::write_ctf(scenario, file("ctf"));
  testing::write_perf(scenario, file("same.data"));
  const Json lttng = parse_json(run_patlab({"blame", file("ctf"), "--kind", "sched", "--json"}).out, "blame");
  EXPECT_GT(lttng.at("published").size(), 8U);
  EXPECT_EQ(lttng,
            parse_json(run_patlab({"blame", file("same.data"), "--kind", "sched", "--json"}).out, "blame"));
}

TEST_F(BlameCommand, RecordTakesStacksOnRequestAndRefusesABadPlan) {
  EXPECT_THAT(run_patlab({"record", "--all", "--print", "perf", "--waits", "sched"}).out,
              HasSubstr("sched:sched_switch/call-graph=dwarf"));
  const std::vector<std::pair<std::string, std::string>> plans = {
      {R"({"format": 1, "waits": []})", "plan: the plan has no waits"},
      {R"({"format": 1, "waits": ["blok"]})", "did you mean 'block'?"},
      {R"({"format": 1, "waits": ["syscall"], "syscalls": ["a,b"]})", "not the name of a system call"},
      {R"({"format": 2})", "newer"}};
  for (const auto& [plan, message] : plans) {
    write_file(file("plan"), plan);
    EXPECT_THAT(run_patlab({"record", "--plan", file("plan"), "--", "true"}).err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace patlab::cli
