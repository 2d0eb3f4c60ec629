// The two conversations: patlab with its agent, and the agent with a workload.
#include <gmock/gmock.h>

#include "base/files.h"
#include "base/json.h"
#include "record/channel.h"
#include "record/workload.h"
#include "testing/errors.h"

namespace patlab::record {
namespace {

using patlab::testing::error_of;
using ::testing::ElementsAre;

class ChannelTest : public ::testing::Test {
 protected:
  std::pair<Fd, Fd> ends = socket_pair();
  std::optional<Channel> agent{std::in_place, Stream(std::move(ends.first), "patlab")};
  Channel host{Stream(std::move(ends.second), "the guest")};
  Deadline deadline{60 * kSecond};
  ScratchDir folder;
};

TEST_F(ChannelTest, CarriesFilesByteForByte) {
  const ScratchDir from;
  const std::string bytes("{\"a\":1}\n\0\xff", 10);
  std::filesystem::create_directory(from.path() / "a b");
  write_file(from.path() / "a b/c", bytes);
  write_file(from.path() / "empty", "");
  agent->send_files(from.path());
  for (int i = 0; i < 2; ++i) host.receive_file(host.receive(deadline), folder.path(), deadline);
  EXPECT_EQ(read_file(folder.path() / "a b/c"), bytes);
  EXPECT_EQ(read_file(folder.path() / "empty"), "");
}

TEST_F(ChannelTest, RefusesNamesOutsideTheFolder) {
  for (const std::string& name : {std::string("a/../../b"), (folder.path() / "b").string()}) {
    EXPECT_EQ(
        error_of([&] { host.receive_file({{"file", name}, {"size", 0}}, folder.path() / "in", deadline); }),
        "the guest sent a file outside the recording: " + name);
  }
}

TEST_F(ChannelTest, APeerThatDiesInMidSentenceHasGone) {
  agent->stream().write("{\"file\":\"a\",\"size\":9}\n123");
  agent.reset();
  EXPECT_THROW(host.receive_file(host.receive(deadline), folder.path(), deadline), Closed);
  EXPECT_THROW(host.receive(deadline), Closed);
}

TEST(Job, SurvivesJson) {
  const Job job{"p",
                "v",
                "f",
                ~std::uint64_t{0},
                {{"x", 0.1}},
                {"m a=1"},
                {"tc"},
                {"perf"},
                2,
                Plan({{.name = "a:b", .lttng = "b", .filter = "c", .stacks = true}}),
                5,
                "[1]",
                true};
  const auto copy = parse_json(json_line(job), "job").get<Job>();
  EXPECT_EQ(copy.plan, job.plan);
  EXPECT_EQ(copy.seed, job.seed);
  EXPECT_EQ(json_line(copy), json_line(job));
}

Json run_script(const std::string& script, const WorkloadHooks& hooks = {}, Nanos deadline = 60 * kSecond) {
  return run_workload({{"sh", "-c", script}}, {.pattern = "p", .seed = 7, .deadline = deadline}, hooks);
}

TEST(Workload, IsToldToGoAndStopAfterEachHook) {
  std::vector<std::string> seen;
  const Json result =
      run_script(R"(read job; echo '{"undo":1}'; echo '{"ready":true}'; read a; echo '{"done":true}'; read b
                                    echo "{\"truth\":[$job,\"$a $b\"]}")",
                 {.on_undo = [&](const Json& undo) { seen.push_back(undo.dump()); },
                  .on_ready = [&] { seen.emplace_back("ready"); },
                  .on_done = [&] { seen.emplace_back("done"); }});
  EXPECT_THAT(seen, ElementsAre("1", "ready", "done"));
  EXPECT_EQ(result["truth"][0]["seed"], 7);
  EXPECT_EQ(result["truth"][1], "go stopped");
}

TEST(Workload, MaySkipAndLeaveAChildBehind) {
  EXPECT_EQ(run_script(R"(sleep 600 & echo '{"skip":"why"}')").dump(), R"({"skip":"why"})");
}

TEST(Workload, AnythingElseIsAnError) {
  EXPECT_EQ(error_of([] { run_script("echo oops >&2; exit 4"); }),
            "the workload exited with status 4:\noops");
  EXPECT_EQ(error_of([] { run_script(R"(echo '{"truth":{}}')"); }), "the workload ended without a window");
  EXPECT_EQ(error_of([] { run_script("echo 3"); }), "the workload's output: not an object: 3");
  EXPECT_EQ(error_of([] { run_script("yes {}", {}, 50 * kMillisecond); }),
            "the workload did not end within 50.0 ms");
}

}  // namespace
}  // namespace patlab::record
