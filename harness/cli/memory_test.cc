#include <gtest/gtest.h>

#include "base/sanitized.h"
#include "testing/program.h"
#include "testing/synthetic.h"

namespace patlab::cli {
namespace {

using namespace patlab::testing;

// In KiB. The kernel counts the pages of mapped files too, which readers give back as they go.
std::int64_t peak_of_detect(const std::filesystem::path& trace) {
  const std::string patlab = resource_dir() / "../../bin/patlab";
  const Output output = run_process({.argv = {"time", "-f", "%M", patlab, "detect", "--json", trace},
                                     .environment = {{"PATLAB_THREADS", "1"}}},
                                    120 * kSecond);
  EXPECT_TRUE(output.exit.ok()) << output.err;
  return std::stoll(output.err);
}

TEST(Memory, OfDetectIsFlatInTheNumberOfEvents) {
  if (kSanitized) GTEST_SKIP() << "most of the memory is the sanitizer's";
  for (const bool perf : {false, true}) {
    const auto peak = [&](std::uint64_t turns) {
      const ScratchDir scratch;
      perf ? write_perf({.turns = turns}, scratch.path() / "perf.data")
           : write_ctf({.turns = turns}, scratch.path());
      return peak_of_detect(scratch.path());
    };
    const std::uint64_t turns = perf ? 15'000 : 40'000;  // Enough to fill what is kept of each file.
    EXPECT_LE(peak(10 * turns), peak(turns) * 12 / 10) << (perf ? "perf" : "CTF");
  }
}

}  // namespace
}  // namespace patlab::cli
