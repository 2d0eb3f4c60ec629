#include "loop/lab/lab.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/parallel.h"
#include "detect/diagnosis.h"
#include "detect/pattern.h"
#include "judge/assessment.h"
#include "loop/lab/marks.h"

namespace patlab::loop::lab {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::IsEmpty;

class Labs : public ::testing::Test {
 protected:
  const judge::Corpus corpus{judge::shipped_corpus()};
  const judge::Oracles oracles;
};

TEST_F(Labs, DetectorsFindInABlindCopyJustWhatItsKeySays) {
  const std::size_t patterns = detect::patterns().size();
  const Lab lab(corpus, oracles, {.faulty = 3 * patterns, .healthy = patterns, .seed = 1});
  const std::vector<Solution>& solutions = lab.key().students[0];
  on_all_cores(solutions.size(), [&](std::size_t index) {
    const Solution& solution = solutions[index];
    SCOPED_TRACE(solution.run);
    const ScratchDir scratch(corpus.scratch());
    lab.write_trace(0, index, scratch.path() / "blind");
    const detect::Diagnosis diagnosis = detect::diagnose(trace::Trace::open({scratch.path() / "blind"}));
    for (const detect::Finding& finding : diagnosis.findings) {
      if (finding.pattern == solution.pattern) continue;
      EXPECT_THAT(solution.also_right, Contains(finding.pattern));
    }
    // The detector of the run's own pattern still has all that it needs.
    const std::string own =
        std::ranges::find(corpus.labels(), solution.run, &judge::Label::name)->run[0].what.pattern;
    EXPECT_EQ(name_of(diagnosis.outcome(own)->status), solution.pattern == kHealthy ? "quiet" : "fired");
    const judge::Truth truth{.span = solution.span, .victims = solution.victims};
    const judge::Assessment assessment = judge::assess(
        diagnosis.findings_of(own), truth, oracles.of(own).tolerance, diagnosis.span.value_or(Span{}));
    EXPECT_THAT(assessment.place, IsEmpty());
    EXPECT_THAT(assessment.victim, IsEmpty());

    Answer answer{solution.pattern};
    const std::vector<Party>& named = assessment.named;
    for (const Party& party : named) answer.culprit += describe(party) + "; ";
    for (const Party& culprit : solution.culprits) {
      EXPECT_TRUE(std::ranges::any_of(named,
                                      [&](const Party& party) {
                                        return judge::matches(party, culprit) &&
                                               (party.kind != culprit.kind || party.comm == culprit.comm);
                                      }))
          << describe(culprit) << " is not among " << answer.culprit;
    }
    EXPECT_EQ(mark(answer, solution).note, "") << answer.culprit;
  });
}

TEST_F(Labs, EachRunOfACountedProgramNamesIt) {
  const Lab lab(corpus, oracles, {.patterns = {"tlb-misses"}, .faulty = 8, .healthy = 0});
  std::size_t marked = 0;
  for (std::size_t index = 0; index < 8; ++index) {
    const Solution& solution = lab.key().students[0][index];
    if (solution.culprits[0].kind != Party::Kind::kProcess) continue;
    const ScratchDir scratch;
    lab.write_trace(0, index, scratch.path());
    const trace::Trace blind = trace::Trace::open({scratch.path()});
    for (const std::filesystem::path& file : blind.other_files()) {
      EXPECT_TRUE(mark({"tlb-misses", file.extension().string().substr(1)}, solution).culprit) << file;
      ++marked;
    }
  }
  EXPECT_GE(marked, 2U);
}

TEST_F(Labs, EachStudentHasOtherCulpritsInAnotherOrder) {
  const std::vector<std::string> patterns{"priority-inversion", "tcp-retransmits", "memory-leak",
                                          "cache-misses"};
  const Design design{.patterns = patterns, .students = 60, .faulty = 4, .healthy = 2, .seed = 2};
  const Lab lab(corpus, oracles, design);
  std::map<std::string, std::set<std::string>> culprits;
  std::map<std::string, std::set<std::size_t>> places;
  for (std::size_t student = 0; student < design.students; ++student) {
    for (std::size_t index = 0; index < 6; ++index) {
      const Solution& solution = lab.key().students[student].at(index);
      places[solution.pattern].insert(index);
      // A healthy trace's hints are no different.
      const Hints& hints = lab.hints(student, index);
      EXPECT_EQ(hints.suspects.size(), 3U);
      EXPECT_TRUE(std::ranges::is_sorted(hints.suspects, {}, &Hints::Suspect::pattern));
      if (solution.pattern == kHealthy) continue;
      EXPECT_THAT(hints.suspects, Contains(Field(&Hints::Suspect::pattern, solution.pattern)));
      culprits[solution.pattern].insert(describe(solution.culprits));
      // A neighbour's answer is no use.
      for (const Solution& other : lab.key().students[(student + 1) % design.students]) {
        if (other.pattern != solution.pattern) continue;
        EXPECT_FALSE(mark({other.pattern, describe(other.culprits)}, solution).culprit);
      }
    }
  }
  for (const std::string& pattern : patterns) EXPECT_EQ(culprits[pattern].size(), design.students) << pattern;
  for (const auto& [pattern, seen] : places) EXPECT_EQ(seen.size(), 6U) << pattern;
}

}  // namespace
}  // namespace patlab::loop::lab
