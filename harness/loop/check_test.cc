#include "loop/check.h"

#include <gmock/gmock.h>

#include <deque>

#include "base/files.h"
#include "base/json.h"

namespace patlab::loop {
namespace {

namespace fs = std::filesystem;
using judge::Verdict;
using record::Take;

const std::string kTruth = R"({"culprits": [], "accomplices": [], "victims": [], "witness": {}})";
const Take kCalm{Take::kDone, "", kTruth};
const Take kDisturbed{Take::kDone, "", kTruth, true, 0.4};

// Plays back takes. Its trace has no event that a detector reads, so a judged take is a FAIL.
class ScriptedMachine final : public guest::Machine {
 public:
  ScriptedMachine(std::deque<Take>& takes, std::vector<record::Job>& jobs) : takes_(takes), jobs_(jobs) {}

  Take take(const record::Job& job, const fs::path& trace_dir) override {
    jobs_.push_back(job);
    Take next = takes_.at(0);
    takes_.pop_front();
    if (next.status == Take::kSkipped) return next;
    EXPECT_TRUE(fs::create_directory(trace_dir));
    write_file(trace_dir / "trace.txt",
               "# tracer: nop\n app-7 [000] .... 1.000000: cpu_idle: state=1 cpu_id=0\n");
    return next;
  }
  std::string description() override { return "scripted"; }

 private:
  std::deque<Take>& takes_;
  std::vector<record::Job>& jobs_;
};

class CheckLoop : public ::testing::Test {
 protected:
  CheckResult check(std::deque<Take> takes, const std::vector<std::string>& patterns = {"tcp-retransmits"}) {
    std::vector<judge::Case> cases = select_cases(oracles_, {patterns, {"control"}});
    for (judge::Case& each : cases) each.witness.clear();
    Runner runner(
        oracles_, {}, [&] { return std::make_unique<ScriptedMachine>(takes, jobs_); },
        [&](std::string_view news) { told_.emplace_back(news); });
    CheckResult result = run_check(runner, cases, {}, 5, scratch_.path(), {[](auto&&...) {}, [](auto&&) {}});
    EXPECT_TRUE(takes.empty());
    return result;
  }

  judge::Oracles oracles_;
  ScratchDir scratch_;
  std::vector<record::Job> jobs_;
  std::vector<std::string> told_;
};

TEST_F(CheckLoop, AFailIsKeptAndNeverRetried) {
  const CheckResult result = check({kCalm});
  EXPECT_EQ(result.count(Verdict::kFail), 1) << result.cases[0].judgement.reason;
  EXPECT_FALSE(result.passed());
  EXPECT_EQ(read_json(scratch_.path() / "tcp-retransmits" / "control" / "truth.json").at("seed"), 5);
}

TEST_F(CheckLoop, ADisturbedTakeIsRecordedAgain) {
  const CheckResult result = check({kDisturbed, kCalm});
  EXPECT_EQ(result.retakes(), 1);
  EXPECT_FALSE(result.cases[0].disturbed);
  EXPECT_THAT(
      told_,
      ::testing::ElementsAre(
          "tcp-retransmits control: the host stalled the guest for 40% of the time; retake 1 of at most 2"));
}

TEST_F(CheckLoop, AfterTwoRetakesTheLastIsJudgedAsDisturbed) {
  const CheckResult result = check({kDisturbed, kDisturbed, kDisturbed});
  EXPECT_EQ(result.retakes(), 2);
  EXPECT_TRUE(result.cases[0].disturbed);
  EXPECT_TRUE(result.cases[0].diagnosis);
}

TEST_F(CheckLoop, ABrokenCaseDoesNotStopTheNextAndAllRecordTheSameEvents) {
  const CheckResult result = check({{Take::kBroken, "panic"}, {Take::kSkipped, "no netem"}},
                                   {"priority-inversion", "tcp-retransmits"});
  EXPECT_EQ(result.count(Verdict::kBroken), 1);
  EXPECT_EQ(result.count(Verdict::kSkip), 1);
  EXPECT_EQ(jobs_.at(0).plan, jobs_.at(1).plan);
  EXPECT_TRUE(fs::is_empty(scratch_.path() / "tcp-retransmits"));
  EXPECT_TRUE(fs::is_empty(scratch_.path() / "priority-inversion"));
}

TEST_F(CheckLoop, AJobNeedsTheTracersThatItsOracleNames) {
  const Take skipped{Take::kSkipped};
  check(std::deque(select_cases(oracles_, {{"adapt"}, {"control"}}).size(), skipped), {"adapt"});
  EXPECT_THAT(jobs_.back().tracers, ::testing::ElementsAre("lttng-kernel"));
  check({skipped});
  EXPECT_THAT(jobs_.back().tracers, ::testing::IsEmpty());
}

TEST(CheckResult, PassesOnlyWithAPassAndNothingWrongOrLeft) {
  const auto passed = [](const std::vector<Verdict>& verdicts, std::size_t planned) {
    CheckResult check{.planned = planned};
    for (const Verdict verdict : verdicts) check.cases.push_back({.judgement = {verdict}});
    return check.passed();
  };
  EXPECT_TRUE(passed({Verdict::kPass, Verdict::kSkip}, 2));
  EXPECT_FALSE(passed({Verdict::kPass, Verdict::kBroken}, 2));
  EXPECT_FALSE(passed({Verdict::kSkip}, 1));
  EXPECT_FALSE(passed({Verdict::kPass}, 2));
}

}  // namespace
}  // namespace patlab::loop
