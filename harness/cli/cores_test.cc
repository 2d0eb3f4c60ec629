#include <gtest/gtest.h>

#include "testing/program.h"
#include "testing/synthetic.h"

namespace patlab::cli {
namespace {

TEST(Cores, DoNotChangeAnyResult) {
  const ScratchDir scratch;
  testing::write_locking({.turns = 1500, .cpus = 7, .turns_in_a_buffer = 100, .frames = 8, .relay = true},
                         scratch.path());
  const std::vector<std::vector<std::string>> commands = {{"stats"},
                                                          {"events"},
                                                          {"threads"},
                                                          {"latency", "--kind=sched"},
                                                          {"detect"},
                                                          {"blame"},
                                                          {"locks"},
                                                          {"critical-path", "--tid=1000"},
                                                          {"monitor", "scheduler-latency"}};
  for (std::vector<std::string> words : commands) {
    words.insert(words.begin(), resource_dir() / "../../bin/patlab");
    words.insert(words.end(), {scratch.path(), "--json"});
    const auto on = [&](const char* threads) {
      return run_checked({.argv = words, .environment = {{"PATLAB_THREADS", threads}}}, 120 * kSecond);
    };
    const std::string alone = on("1");
    EXPECT_GT(alone.size(), 50U) << words[1];
    for (const char* threads : {"2", "8"}) EXPECT_TRUE(on(threads) == alone) << words[1] << " on " << threads;
  }
}

}  // namespace
}  // namespace patlab::cli
