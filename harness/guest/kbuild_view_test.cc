#include "guest/kbuild_view.h"

#include <gmock/gmock.h>

namespace patlab::guest {
namespace {

namespace fs = std::filesystem;

TEST(KbuildView, HidesASpaceEvenFromRealpathAndLeavesNothing) {
  const ScratchDir scratch;
  const fs::path home = scratch.path() / "my home";
  for (const char* folder : {"headers", "common", "module"}) {
    fs::create_directories(home / folder);
    write_file(home / folder / ".name", folder);
  }
  fs::create_directory_symlink("../common", home / "headers/source");
  fs::create_directory_symlink(home, scratch.path() / "link");
  std::map<std::string, fs::path> seen;
  {
    const KbuildView view(scratch.path() / "link/headers", home / "module");
    seen = {{"headers", view.headers()}, {"common", view.headers() / "source"}, {"module", view.sources()}};
    for (const auto& [name, folder] : seen) {
      EXPECT_THAT(fs::canonical(folder).string(), ::testing::Not(::testing::HasSubstr(" ")));
      EXPECT_EQ(read_file(folder / ".name"), name);
    }
  }
  for (const auto& [name, folder] : seen) {
    EXPECT_FALSE(fs::exists(folder));
    EXPECT_EQ(read_file(home / name / ".name"), name);
  }
}

TEST(KbuildView, UsesOtherFoldersInPlace) {
  const KbuildView view("/usr", "/etc");
  EXPECT_EQ(view.headers(), "/usr");
  EXPECT_EQ(view.sources(), "/etc");
}

}  // namespace
}  // namespace patlab::guest
