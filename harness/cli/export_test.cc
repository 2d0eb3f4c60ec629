#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/json.h"
#include "testing/babeltrace.h"
#include "testing/paths.h"
#include "testing/perfetto_reading.h"
#include "testing/program.h"
#include "testing/reading.h"
#include "testing/synthetic.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::PerfettoTrace;
using testing::run_patlab;
using Slice = PerfettoTrace::Slice;
using Words = std::vector<std::string>;

Json json_of(Words arguments, const Words& more = {}) {
  arguments.insert(arguments.end(), more.begin(), more.end());
  arguments.emplace_back("--json");
  const Output output = run_patlab(arguments);
  EXPECT_TRUE(output.exit.ok()) << output.err;
  return parse_json(output.out, "output");
}

std::string corpus_run(std::string_view beginning) {
  for (const char* part : {"tuning", "judging"}) {
    for (const fs::path& file : fs::directory_iterator(testing::source_dir() / "traces" / part)) {
      if (file.filename().string().starts_with(beginning) && file.extension() == ".zst") return file;
    }
  }
  throw std::logic_error("no such run");
}

// "7 Running" to its time, without zeros.
using Sums = std::map<std::string, Nanos>;

Sums sums_by_threads(const Words& input) {
  Sums sums;
  const Json result = json_of({"threads"}, input);
  for (const Json& row : result["threads"]) {
    for (const auto& [state, key] :
         {std::pair{" Running", "running_ns"}, {" Runnable", "runnable_ns"}, {" Blocked", "blocked_ns"}}) {
      if (row[key] > 0) sums[row["tid"].dump() + state] += row[key].get<Nanos>();
    }
  }
  return sums;
}

class Export : public ::testing::Test {
 protected:
  std::string at(const std::string& name) const { return scratch_.path() / name; }

  PerfettoTrace perfetto_of(const Words& input) const {
    json_of({"export", "--force", "--out", at("out")}, input);
    return PerfettoTrace(read_file(at("out")));
  }

  // Every format, a window, and lost events.
  std::vector<Words> inputs() const {
    const testing::Scenario scenario;
    testing::write_ctf(scenario, at("ctf"));
    testing::write_perf(scenario, at("perf.data"));
    testing::write_ftrace(scenario, at("ftrace"));
    testing::write_trace_dat(scenario, at("trace.dat"));
    return {{at("ctf")},
            {at("perf.data")},
            {at("ftrace")},
            {at("trace.dat")},
            {corpus_run("priority-inversion-induced")},
            {corpus_run("lossy-io-scheduler")}};
  }

  void expect_slices_add_up(const Words& input) const {
    const PerfettoTrace file = perfetto_of(input);
    Sums slices, switches, expected = sums_by_threads(input);
    for (const Slice& slice : file.slices) {
      if (slice.tid != 0 && slice.span.length() > 0)
        slices[fmt::format("{} {}", slice.tid, slice.name)] += slice.span.length();
    }
    EXPECT_FALSE(expected.empty());
    EXPECT_EQ(slices, expected) << input[0];
    for (const auto& [tid, time] : file.on_cpu) {
      if (tid != 0 && time > 0) switches[fmt::format("{} Running", tid)] = time;
    }
    std::erase_if(expected, [](const auto& sum) { return !sum.first.ends_with("Running"); });
    EXPECT_EQ(switches, expected) << input[0];
  }

  std::string ctf_of(const Words& input) const {
    fs::remove_all(at("out-ctf"));
    json_of({"export", "--format", "ctf", "--out", at("out-ctf")}, input);
    return at("out-ctf");
  }

 private:
  ScratchDir scratch_;
};

TEST_F(Export, PerfettoSlicesAndSwitchesAddUpToThreads) {
  for (const Words& input : inputs()) expect_slices_add_up(input);
  expect_slices_add_up({corpus_run("thread-swamping-induced"), "--begin", "+0.7s", "--end", "+1.1s"});
}

TEST_F(Export, PerfettoSlicesOfPublicTracesAddUpToThreads) {
  SKIP_WITHOUT_OUTSIDE_TRACES();
  expect_slices_add_up({testing::outside_dir() / "tracevizlab/wget-first"});
}

TEST_F(Export, PerfettoFileHasTheFindingAndItsVictimsPath) {
  const std::string run = corpus_run("priority-inversion-induced");
  const Json finding = json_of({"detect", run})["findings"][0];
  const PerfettoTrace file = perfetto_of({run});
  EXPECT_THAT(file.slices,
              Contains(AllOf(Field(&Slice::track, "Findings"), Field(&Slice::name, "priority-inversion"),
                             Field(&Slice::span, Span{finding["begin_ns"], finding["end_ns"]}))));
  const Json path = json_of({"critical-path", run, "--tid", finding["victims"][0]["tid"].dump()});
  Nanos covered = 0;
  for (const Slice& slice : file.slices)
    covered += slice.track.starts_with("Critical path") ? slice.span.length() : 0;
  EXPECT_EQ(covered, path["end_ns"].get<Nanos>() - path["begin_ns"].get<Nanos>());
  EXPECT_THAT(perfetto_of({run, "--no-findings"}).slices, Not(Contains(Field(&Slice::tid, 0))));
}

TEST_F(Export, PerfettoFileShowsLocksRequestsAndOtherEventsOnRequest) {
  const auto slices = [&](const char* run) { return perfetto_of({corpus_run(run), "--events"}).slices; };
  EXPECT_THAT(slices("lock-bottleneck-induced"),
              AllOf(Contains(Field(&Slice::track, "waits for")), Contains(Field(&Slice::track, "holds"))));
  EXPECT_THAT(slices("io-scheduler-overhead-induced"),
              Contains(Field(&Slice::track, HasSubstr("in the queue"))));
  EXPECT_THAT(slices("oom-kill-induced"), Contains(Field(&Slice::name, "oom:mark_victim")));
}

TEST_F(Export, CtfOfEveryFormatIsAnLttngKernelTraceWithTheSameThreadTimes) {
  for (const Words& input : inputs()) {
    const std::string folder = ctf_of(input);
    EXPECT_EQ(sums_by_threads({folder}), sums_by_threads(input)) << input[0];
    const Json before = json_of({"stats"}, input), after = json_of({"stats", folder});
    for (const char* key : {"lost", "lost_begin_ns", "lost_end_ns"})
      EXPECT_EQ(after.value(key, Nanos{0}), before.value(key, Nanos{0})) << input[0] << key;
    // What Trace Compass's kernel analysis looks for.
    EXPECT_THAT(
        read_file(folder + "/kernel/metadata"),
        AllOf(::testing::StartsWith("/* CTF 1.8 */"), HasSubstr("domain = \"kernel\";"),
              HasSubstr("tracer_name = \"lttng-modules\";"), HasSubstr("tracer_minor = 13;"),
              HasSubstr("name = \"sched_switch\";"), HasSubstr(" _prev_tid;"), HasSubstr(" _next_tid;"),
              HasSubstr("} _prev_state;"), HasSubstr("string _next_comm;"), HasSubstr("uint32_t cpu_id;")));
  }
}

TEST_F(Export, CtfGivesLttngsNamesAndValuesToFtraceEvents) {
  write_file(at("ftrace"),
             "# tracer: nop\n"
             " a-7 [001] 1.000001: softirq_entry: vec=3 [action=NET_RX]\n"
             " a-7 [001] 1.000002: sched_switch: prev_comm=a prev_pid=7 prev_prio=120 prev_state=R+ ==> "
             "next_comm=b next_pid=8 next_prio=49\n"
             " b-8 [001] 1.000003: sched_switch: prev_comm=b prev_pid=8 prev_prio=49 prev_state=D ==> "
             "next_comm=a next_pid=7 next_prio=120\n"
             " a-7 [001] 1.000004: block_rq_issue: 8,0 WS 4096 () 16 + 8 [a]\n");
  EXPECT_THAT(testing::read_lines(ctf_of({at("ftrace")})),
              ::testing::ElementsAre(
                  ::testing::StartsWith("1000001000 cpu=1 irq_softirq_entry"),
                  HasSubstr("prev_tid=7 prev_prio=20 prev_state=0 next_comm=b next_tid=8 next_prio=-51"),
                  HasSubstr("prev_state=2"), HasSubstr("rwbs=33")));
}

TEST_F(Export, BabeltraceReadsTheSameCtfAsWeDo) {
  testing::write_every_field(2, at("ctf2"));
  testing::write_perf({.frames = 8}, at("perf.data"));
  for (const std::string& input : {at("ctf2"), at("perf.data"), corpus_run("long-sleep-induced")}) {
    const std::string folder = ctf_of({input});
    auto theirs = testing::babeltrace_values(folder);
    ASSERT_TRUE(theirs) << input;
    for (std::string& line : *theirs)
      absl::StrReplaceAll({{" context_", " "}, {" cpu=4294967295", ""}}, &line);
    std::ranges::sort(*theirs);
    EXPECT_FALSE(theirs->empty());
    EXPECT_EQ(*theirs, testing::our_values(trace::Trace::open({folder}))) << input;
  }
  EXPECT_EQ(json_of({"stats", at("out-ctf/findings")})["by_name"],
            (Json{{"finding_begin", 1}, {"finding_end", 1}}));
}

TEST_F(Export, HostileNamesStayText) {
  testing::write_ftrace({}, at("ftrace"));
  write_file(at("ftrace"), absl::StrReplaceAll(read_file(at("ftrace")), {{"job 1000", "</script><b>\"&"},
                                                                         {"job 1001", "\x1b[2J\xff"}}));
  EXPECT_THAT(perfetto_of({at("ftrace"), "--tid", "1001"}).slices,
              AllOf(Contains(Field(&Slice::track, "</script><b>\"&")),
                    Contains(Field(&Slice::track, "\\x1b[2J\\xff"))));
  EXPECT_THAT(read_file(at("out")), Not(HasSubstr("\x1b[2J")));
}

TEST_F(Export, MakesTheFoldersAboveItsFile) {
  testing::write_ftrace({}, at("ftrace"));
  json_of({"export", at("ftrace"), "--out", at("new/folder/out")});
  EXPECT_GT(fs::file_size(at("new/folder/out")), 0);
}

TEST_F(Export, RefusesWhatItCannotDoAndOverwritesNothing) {
  const auto error_of = [](Words arguments) {
    arguments.insert(arguments.begin(), "export");
    const Output output = run_patlab(arguments);
    EXPECT_EQ(output.exit.code, 2);
    return output.err;
  };
  testing::write_ftrace({}, at("ftrace"));
  write_file(at("mine"), "keep");
  EXPECT_THAT(error_of({at("ftrace"), "--out", at("mine")}), HasSubstr("is there already"));
  EXPECT_THAT(error_of({at("ftrace"), "--format", "ctf", "--out", at("")}), HasSubstr("not empty"));
  EXPECT_THAT(error_of({corpus_run("cache-misses-induced"), "--out", at("new")}), HasSubstr("no timeline"));
  EXPECT_THAT(error_of({at("ftrace"), "--out", at("./ftrace"), "--force"}), HasSubstr("the trace itself"));
  EXPECT_EQ(read_file(at("mine")), "keep");
  EXPECT_EQ(std::distance(fs::directory_iterator(at("")), {}), 2);
}

}  // namespace
}  // namespace patlab::cli
