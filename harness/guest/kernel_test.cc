#include "guest/kernel.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "testing/errors.h"

namespace patlab::guest {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(KernelChoice, IsASeriesOrAFolder) {
  for (const char* series : {"", "6.1", "6.12"}) EXPECT_NO_THROW(check_kernel_choice(series));
  EXPECT_EQ(testing::error_of([] { check_kernel_choice("6.2"); }),
            "--kernel 6.2: neither 6.1, 6.12 nor a folder in which a kernel was built");
}

TEST(KernelChoice, NamesTheOptionsThatABuildLacks) {
  const ScratchDir build;
  const auto complaint = [&] { return testing::error_of([&] { check_kernel_choice(build.path()); }); };
  EXPECT_THAT(complaint(), HasSubstr("no .config"));
  write_file(build.path() / ".config", "CONFIG_EXT4_FS=m\nCONFIG_TMPFS=y\n# CONFIG_OVERLAY_FS is not set\n");
  EXPECT_THAT(complaint(), HasSubstr(" CONFIG_OVERLAY_FS"));
  EXPECT_THAT(complaint(), Not(HasSubstr("EXT4")));
}

}  // namespace
}  // namespace patlab::guest
