#include "analysis/adapt_log.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "testing/errors.h"

namespace patlab::analysis {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct AdaptLog {
  AdaptHead head;
  std::vector<AdaptStep> steps;
  std::vector<AdaptCapture> captures;
};

AdaptLog read_whole(const std::filesystem::path& file) {
  AdaptLog log;
  read_adapt_log(
      file, [&](const AdaptHead& head) { log.head = head; },
      [&](const AdaptStep& step) { log.steps.push_back(step); },
      [&](const AdaptCapture& capture) { log.captures.push_back(capture); });
  return log;
}

class AdaptLogFile : public ::testing::Test {
 protected:
  ScratchDir scratch_;
  std::filesystem::path file_ = scratch_.path() / kAdaptLogName;
  AdaptHead head_{"monotonic",
                  {.series = {{.parent = "serve", .child = "ppoll", .kind = CallKind::kSyscall},
                              {.parent = "serve", .child = "parse", .measure = Measure::kLoad}}},
                  {.beta = 0.5}};
  AdaptStep step_{1000, {{6.5, {{2, 1.4, 2.8}}, 0.657, Flag::kSlower}, {}}, {{0, true, "why"}}, {"old"}};
};

TEST_F(AdaptLogFile, ReadsBackWhatWasWritten) {
  const AdaptCapture capture{"capture-1", {1100, 2000}, {"syscall ppoll"}, {}};
  AdaptLogWriter writer(file_, head_);
  writer.add(step_);
  writer.add(capture);
  writer.finish();
  EXPECT_EQ(find_adapt_log(scratch_.path()), file_);
  const AdaptLog log = read_whole(file_);
  EXPECT_EQ(log.head.profile, head_.profile);
  EXPECT_EQ(log.head.rules, head_.rules);
  EXPECT_THAT(log.steps, ElementsAre(step_));
  EXPECT_THAT(log.captures, ElementsAre(capture));
}

TEST_F(AdaptLogFile, ARunThatWasKilledKeepsItsSwitches) {
  AdaptLogWriter(file_, head_).add(step_);
  EXPECT_THAT(read_whole(file_).steps, ElementsAre(step_));
}

TEST_F(AdaptLogFile, DamageIsNamed) {
  step_.points.pop_back();
  AdaptLogWriter(file_, head_).add(step_);
  EXPECT_THAT(testing::error_of([&] { read_whole(file_); }), HasSubstr(".zst:2: 1 points for 2 series"));
  write_file(file_, "plain text");
  EXPECT_THAT(testing::error_of([&] { read_whole(file_); }), HasSubstr("not a decision log"));
}

}  // namespace
}  // namespace patlab::analysis
