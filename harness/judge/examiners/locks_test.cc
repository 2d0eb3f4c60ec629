#include <fmt/core.h>
#include <gmock/gmock.h>

#include "judge/examiner.h"

namespace patlab::judge {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Thread 9 waits for most of a long hold of lock 0x40.
Faults faults_of(double contended_share, double hold_ticks, std::uint64_t address = 0x40,
                 const char* name = "0x40") {
  std::string text = "tracer ust\n";
  const auto add = [&](int ms, const char* event, int tid) {
    text += fmt::format("{}ms cpu=0 patlab:lock_{} lock=0x40 site=0 kind=0 context.vtid={} context.vpid=7\n",
                        ms, event, tid);
  };
  add(1, "acquire", 8), add(2, "wait", 9), add(50, "release", 8), add(51, "acquire", 9),
      add(52, "release", 9);
  const Planted planted{
      .truth = {.witness = {{"contended_share", contended_share}, {"hold_ticks", hold_ticks}},
                .details = {{"lock", lock_party(7, address)}, {"name", name}}}};
  return find_examiner("locks")->examine(planted, trace::text_trace(text)).faults;
}

TEST(LocksExaminer, PassesOnlyTheWitnessedClassOfTheNamedLock) {
  EXPECT_THAT(faults_of(0.9, 5000), IsEmpty());
  EXPECT_THAT(faults_of(0.9, 5), ElementsAre("locks calls 0x40 long-hold, not high-frequency"));
  EXPECT_THAT(faults_of(0.01, 5000), ElementsAre("locks calls 0x40 long-hold, not low"));
  EXPECT_THAT(faults_of(0.9, 5000, 0x40, "gate"), ElementsAre("locks names it 0x40, not gate"));
  EXPECT_THAT(faults_of(0.9, 5000, 0x80), ElementsAre(HasSubstr("false alarm"), HasSubstr("missed")));
}

}  // namespace
}  // namespace patlab::judge
