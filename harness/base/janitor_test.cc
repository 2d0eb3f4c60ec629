#include "base/janitor.h"

#include <gtest/gtest.h>

#include <csignal>

#include "base/files.h"
#include "base/stream.h"

namespace patlab {
namespace {

namespace fs = std::filesystem;

void be_killed_amid_work(const fs::path& parent) {
  start_janitor();
  ScratchDir finished(parent);
  finished.rename_to(parent / "result");
  const ScratchDir unfinished(parent);
  write_file(unfinished.path() / "half", "");
  std::raise(SIGKILL);
}

TEST(JanitorDeathTest, RemovesTheScratchOfAKilledProcessAndNoResult) {
  const ScratchDir root;
  const fs::path parent = root.path() / "it's\nmine";
  fs::create_directory(parent);
  EXPECT_EXIT(be_killed_amid_work(parent), ::testing::KilledBySignal(SIGKILL), "");
  const auto entries = [&] { return std::distance(fs::directory_iterator(parent), {}); };
  for (const Deadline deadline(60 * kSecond); entries() > 1 && deadline.left() > 0;) pause_for(kMillisecond);
  EXPECT_EQ(entries(), 1);
  EXPECT_TRUE(fs::exists(parent / "result"));
}

}  // namespace
}  // namespace patlab
