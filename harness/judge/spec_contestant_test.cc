#include "judge/spec_contestant.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "detect/pattern.h"
#include "testing/errors.h"
#include "testing/paths.h"
#include "testing/schedule.h"

namespace patlab::judge {
namespace {

using ::testing::HasSubstr;

std::string findings(const logic::Spec& spec, std::string_view trace) {
  const detect::Diagnosis diagnosis = diagnose_by(spec, trace::text_trace(trace));
  std::string text(name_of(diagnosis.detectors.at(0).status));
  for (const detect::Finding& finding : diagnosis.findings)
    text += fmt::format("; {}..{} {}", finding.span->begin, finding.span->end, describe(finding.culprits));
  return text;
}

std::string shipped(const std::string& name, std::string_view trace) {
  return findings(logic::read_spec(name), trace);
}

TEST(SpecContestant, ViolationsThatShareACulpritAreOneFinding) {
  const auto ltl = [](const std::string& text) { return logic::parse_spec(text, logic::Logic::kLtl, "x"); };
  const std::string_view trace = "10 cpu=0 stall who=7\n20 cpu=0 stall who=8\n30 cpu=0 stall who=7";
  const std::string expected =
      "fired; 10..30 " + describe(thread_party(7)) + "; 20..20 " + describe(thread_party(8));
  EXPECT_EQ(findings(ltl("//! culprit: thread stall.who\nG !stall"), trace), expected);
  EXPECT_EQ(
      findings(ltl("//! found: satisfied\n//! culprit: thread t\nF exists t in stall.who: true"), trace),
      expected);
  EXPECT_EQ(findings(ltl("//! found: satisfied\nF stall.who == 9"), trace), "quiet");
  EXPECT_EQ(findings(ltl("G !mark_victim"), trace), "no-data");
  EXPECT_EQ(findings(ltl("G stall.who < 9"), std::string(trace) + "\n40..50 cpu=0 lost count=1"),
            "inconclusive");
  const auto lola =
      logic::parse_spec("//! culprit: thread stall::who\ninput stall::who: Int64\ntrigger stall::who > 0",
                        logic::Logic::kLola, "x");
  EXPECT_EQ(findings(lola, trace), expected);
}

TEST(SpecContestant, CounterTotalsAreNoData) {
  const ScratchDir scratch;
  write_file(scratch.path() / "totals", "cmd: a\nevents: Ir\nfl=a.c\nfn=main\n1 5\nsummary: 5\n");
  const auto trace = trace::Trace::open({scratch.path() / "totals"});
  EXPECT_EQ(diagnose_by(logic::read_spec("thesis/tcp-retransmits"), trace).detectors.at(0).status,
            detect::Status::kNoData);
}

TEST(SpecContestant, NeedsAKnownPattern) {
  const ScratchDir scratch;
  const std::string file = scratch.path() / "x.ltl";
  write_file(file, "G !a");
  EXPECT_THAT(testing::error_of([&] { specification(file); }), HasSubstr("'//! pattern: NAME'"));
  write_file(file, "\n//! pattern: oom-kil\nG !a");
  EXPECT_THAT(testing::error_of([&] { specification(file); }),
              HasSubstr("x.ltl:2:14: unknown pattern 'oom-kil'"));
}

TEST(ShippedSpecs, EveryPatternThatALogicCanStateHasOne) {
  for (const detect::Pattern& pattern : detect::patterns()) {
    const std::string page =
        read_file(testing::source_dir() / "docs/patterns" / (std::string(pattern.name) + ".md"));
    if (pattern.reads_counters || page.find("**Specification.** None: ") != std::string::npos) continue;
    EXPECT_THAT(specification(std::string(pattern.name)).patterns, ::testing::ElementsAre(pattern.name));
  }
}

TEST(ShippedSpecs, NoneIsQuietWithoutItsEvents) {
  for (const logic::ShippedSpec& spec : logic::shipped_specs())
    EXPECT_EQ(shipped(spec.name, "0 cpu=0 other\n3s cpu=0 other"), "no-data") << spec.name;
}

std::string blamed_by(const std::string& name, const testing::Schedule& schedule) {
  std::string text;
  for (const detect::Finding& finding :
       diagnose_by(logic::read_spec(name), trace::text_trace(schedule.text())).findings)
    text += describe(finding.culprits);
  return text;
}

TEST(ShippedSpecs, SwampingTakesACrowd) {
  const auto beside_six = [](bool siblings) {
    testing::Schedule schedule;
    schedule.declare(7, {});
    for (int tid = 11; tid <= 16; ++tid) schedule.declare(tid, {.parent = siblings ? 10 : 100 + tid});
    return blamed_by("thread-swamping", schedule.rotate(1, 1000, 0, {7, 11, 12, 13, 14, 15, 16}));
  };
  EXPECT_EQ(beside_six(true), describe(process_party(10)));
  EXPECT_EQ(beside_six(false), "");
}

TEST(ShippedSpecs, SharingACpuIsUnfairOnlyWhileAnotherIdles) {
  const auto with_other_cpu_running = [](int tid) {
    testing::Schedule schedule;
    schedule.declare(7, {}).declare(8, {.pid = 7}).event(0, 1, "other").run(0.5, 1, tid);
    schedule.event(0.7, 1, "sched_migrate_task comm=t5 tid=5 prio=20 orig_cpu=0 dest_cpu=1");
    return blamed_by("unfair-scheduling", schedule.rotate(1, 1000, 0, {7, 8}));
  };
  EXPECT_EQ(with_other_cpu_running(0), describe(process_party(7)));
  EXPECT_EQ(with_other_cpu_running(9), "");
}

TEST(SpecContestant, APidAloneNamesNoLock) {
  const auto spec =
      logic::parse_spec("//! culprit: lock other.lock pid=stall.pid\nG !stall", logic::Logic::kLtl, "x");
  const auto diagnosis = diagnose_by(spec, trace::text_trace("10 cpu=0 stall pid=7\nenabled other lock=0"));
  EXPECT_THAT(diagnosis.findings.at(0).culprits, ::testing::IsEmpty());
}

// Each of these is where a published rule is wrong.
TEST(ThesisRules, FragmentationByOrderMissesTheWorstFallback) {
  const std::string_view trace =
      "tracer perf\n1 cpu=0 kmem:mm_page_alloc_extfrag alloc_order=0 fallback_order=0";
  EXPECT_EQ(shipped("thesis/fragmentation-order", trace), "quiet");
  EXPECT_THAT(shipped("thesis/fragmentation-fallback", trace), HasSubstr("fired"));
}

TEST(ThesisRules, ABlockThatIsFreedAtOnceIsALeak) {
  const std::string_view trace = R"(
    tracer ust
    1 cpu=0 patlab:alloc ptr=64 size=8 site=1 context.vtid=7 context.vpid=7
    2 cpu=0 patlab:free ptr=64 context.vtid=7 context.vpid=7)";
  EXPECT_THAT(shipped("thesis/memory-leak", trace), HasSubstr("fired"));
  EXPECT_EQ(shipped("memory-leak", trace), "quiet");
}

TEST(ThesisRules, AThreadThatSleepsIsSwamped) {
  const std::string_view trace = R"(
    enabled sched_wakeup comm="" tid=0 prio=0 target_cpu=0
    0 cpu=0 sched_switch prev_comm="" prev_tid=0 prev_prio=20 prev_state=0 next_comm="a" next_tid=7 next_prio=20
    1ms cpu=0 sched_switch prev_comm="a" prev_tid=7 prev_prio=20 prev_state=1 next_comm="" next_tid=0 next_prio=20
    2s cpu=0 other)";
  EXPECT_THAT(shipped("thesis/thread-swamping", trace), HasSubstr("fired"));
  EXPECT_EQ(shipped("thread-swamping", trace), "quiet");
}

TEST(ThesisRules, HoldingASpinlockThatNobodyWantsIsBusyWaiting) {
  const std::string_view trace = R"(
    tracer ust
    enabled patlab:lock_wait lock=0 site=0 kind=0 context.vtid=0 context.vpid=0
    0 cpu=0 patlab:lock_acquire lock=64 site=1 kind=1 context.vtid=7 context.vpid=7
    1s cpu=0 patlab:lock_release lock=64 context.vtid=7 context.vpid=7)";
  EXPECT_THAT(shipped("thesis/busy-waiting", trace), HasSubstr("fired"));
  EXPECT_EQ(shipped("busy-waiting", trace), "quiet");
}

TEST(ThesisRules, AnySleepOfAnUrgentThreadIsAnInversion) {
  const std::string_view trace = R"(
    enabled sched_wakeup comm="" tid=0 prio=0 target_cpu=0
    0 cpu=0 sched_switch prev_comm="a" prev_tid=7 prev_prio=0 prev_state=1 next_comm="b" next_tid=8 next_prio=20)";
  EXPECT_THAT(shipped("thesis/priority-inversion", trace), HasSubstr("fired"));
  EXPECT_EQ(shipped("priority-inversion", trace), "quiet");
}

}  // namespace
}  // namespace patlab::judge
