#include "cli/lock_generation.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "cli/guest_input.h"
#include "record/requirements.h"

namespace patlab::cli {
namespace {

// A site gives a program our standard output.
class CapturedOutput {
 public:
  CapturedOutput() : ours_(checked(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "standard output")) {
    checked(dup2(capture_.fd(), STDOUT_FILENO), "standard output");
  }
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;
  ~CapturedOutput() { dup2(ours_.get(), STDOUT_FILENO); }

  // Since the last call.
  std::string take() {
    const std::string all = capture_.text();
    return all.substr(std::exchange(taken_, all.size()));
  }

 private:
  Fd ours_;
  Capture capture_;
  std::size_t taken_ = 0;
};

}  // namespace

std::vector<judge::LockPoint> generate_lock_points(std::size_t count, std::uint64_t seed, bool in_guest) {
  constexpr std::size_t kBatch = 200;
  constexpr int kMostSpoiltBatches = 5;
  record::Plan plan(analysis::lock_probes());
  plan.tracepoints.clear();
  record::Errand errand{.argv = {record::own_program("lock-generator")},
                        .plan = plan,
                        .preload = true,
                        .duration = 900 * kSecond};
  CapturedOutput output;
  const auto site = in_guest ? GuestInput().open(errand) : guest::open_own_site();

  std::vector<judge::LockPoint> points;
  int spoilt = 0;
  for (std::size_t first = 0; points.size() < count;) {
    // A few contests come to too few requests.
    const std::size_t missing = count - points.size(), batch = std::min(kBatch, missing + missing / 20 + 1);
    errand.argv = {errand.argv[0], std::to_string(seed), std::to_string(first), std::to_string(batch)};
    const ScratchDir folder;
    const guest::Site::Outcome outcome = site->run(errand, folder.path());
    if (outcome.status != 0) fail("the generator ended with status {}", outcome.status);
    analysis::LockCensus census;
    const auto locks =
        analysis::measure_locks(trace::Trace::open({folder.path()}), {.top = 2 * kBatch}, census);
    const std::string printed = output.take();
    if (census.losses.gaps > 0) {
      if (++spoilt == kMostSpoiltBatches)
        fail("the tracer keeps losing events; try again on a quieter machine");
      report_step("events were lost, so this batch runs again");
      continue;
    }
    std::ranges::move(judge::join_lock_points(printed, locks), std::back_inserter(points));
    first += batch;
    report_step(fmt::format("{} of {} points", std::min(points.size(), count), count));
  }
  points.resize(count);
  return points;
}

}  // namespace patlab::cli
