#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "base/sanitized.h"
#include "testing/paths.h"
#include "trace/fixture_test.h"

namespace patlab::trace {
namespace {

constexpr rlim_t kMemoryCap = 512 << 20;
constexpr unsigned kSecondsForEach = 20;
constexpr Scenario kSmall{.turns = 12, .turns_in_a_buffer = 3};

// Each case is a cut or up to three flipped bits, in one file. A crash, a hang or a broken promise ends the
// child that runs them, and leaves the case's number on its standard error.
[[noreturn]] void mutate(const fs::path& trace, int cases) {
  const rlimit cap{kMemoryCap, kMemoryCap};
  if (!kSanitized) setrlimit(RLIMIT_DATA, &cap);
  std::vector<fs::path> files = {trace};
  if (fs::is_directory(trace)) files.assign(fs::directory_iterator(trace), {});
  std::erase_if(files, [](const fs::path& file) { return fs::is_directory(file); });
  std::ranges::sort(files);
  int read = 0;
  for (int seed = 0; seed < cases; ++seed) {
    std::mt19937_64 random(seed);
    const fs::path& file = files[random() % files.size()];
    const std::string whole = read_file(file);
    std::string broken = whole;
    if (random() % 3 == 0) {
      broken.resize(random() % whole.size());
    } else {
      for (auto flips = 1 + random() % 3; flips > 0; --flips) {
        const std::size_t at = random() % whole.size();
        broken[at] = static_cast<char>(broken[at] ^ 1 << random() % 8);
      }
    }
    fmt::print(stderr, "{} ", seed);
    std::ofstream(file) << broken;
    alarm(kSecondsForEach);
    read += survives_reading(trace) ? 1 : 0;
    std::ofstream(file) << whole;
  }
  _exit(read > 0 ? 0 : 1);  // If all were refused, the decoders were not tested.
}

class Mutation : public InScratch {
 protected:
  void survives(int cases) const { EXPECT_EXIT(mutate(trace_, cases), ::testing::ExitedWithCode(0), ""); }

  fs::path trace_ = at("trace");
};

TEST_F(Mutation, Lttng) {
  write_ctf(kSmall, trace_);
  survives(2000);
}

TEST_F(Mutation, EveryFieldOfCtf1) {
  write_every_field(1, trace_);
  survives(1500);
}

TEST_F(Mutation, EveryFieldOfCtf2) {
  write_every_field(2, trace_);
  survives(1500);
}

TEST_F(Mutation, PerfData) {
  write_perf(kSmall, trace_);
  survives(2000);
}

TEST_F(Mutation, CompressedPerfData) {
  write_perf(kSmall, trace_, true);
  survives(1500);
}

TEST_F(Mutation, FtraceText) {
  write_ftrace(kSmall, trace_);
  survives(1500);
}

TEST_F(Mutation, TraceDat) {
  write_trace_dat({.turns = 1, .cpus = 1}, trace_);
  survives(200);
}

TEST_F(Mutation, PublicTraces) {
  SKIP_WITHOUT_OUTSIDE_TRACES();
  for (const char* name : {"babeltrace/ctf1-multi-domains/ust", "babeltrace/ctf2-multi-domains/kernel",
                           "perf_data_converter/branch-4.14", "perf_data_converter/lost_samples-4.4"}) {
    fs::create_directory(trace_);
    for (const auto& entry : fs::directory_iterator(outside_dir() / name)) {
      if (entry.is_regular_file()) write_file(trace_ / entry.path().filename(), read_file(entry.path()));
    }
    survives(400);
    fs::remove_all(trace_);
  }
}

}  // namespace
}  // namespace patlab::trace
