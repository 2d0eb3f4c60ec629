#include "record/requirements.h"

#include <gtest/gtest.h>

namespace patlab::record {
namespace {

TEST(InstallAdvice, UsesTheNamesOfTheDistribution) {
  const auto advice = [](std::string_view release) {
    return install_advice({"valgrind", "linux-perf"}, release);
  };
  EXPECT_EQ(advice("NAME=\"Debian GNU/Linux\"\nID=debian\n"), "install linux-perf valgrind");
  EXPECT_EQ(advice("ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n"), "install linux-tools-generic valgrind");
  EXPECT_EQ(advice("ID=fedora\nVARIANT_ID=debian\n"), "install perf valgrind");
  EXPECT_EQ(advice(""), "install perf valgrind");
}

}  // namespace
}  // namespace patlab::record
