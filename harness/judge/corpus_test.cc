#include "judge/corpus.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "judge/tally.h"

namespace patlab::judge {
namespace {

using Answer = Score::Answer;

bool any_answer(const Validation& validation, std::string_view detector, Answer answer) {
  const Tally sum = tally(validation, detector);
  return (answer == Answer::kMiss ? sum.misses : sum.false_alarms) > 0;
}

TEST(ShippedCorpus, HoldsWhatItPromises) {
  const Corpus corpus(shipped_corpus());
  const auto count = [&](const std::string& part, const auto& holds) {
    return std::ranges::count_if(corpus.labels(),
                                 [&](const Label& label) { return label.part == part && holds(label); });
  };
  for (const std::string& pattern : detect::pattern_names()) {
    for (const std::string& variant : kVariants) {
      const auto alone = [&](const Label& label) {
        return label.run.size() == 1 && label.run[0].what.pattern == pattern &&
               label.run[0].what.variant == variant;
      };
      EXPECT_GE(count("tuning", alone), 1) << pattern << " " << variant;
      EXPECT_GE(count("judging", alone), variant == "induced" ? 3 : 1) << pattern << " " << variant;
    }
  }
  EXPECT_GT(count("judging", [](const Label& label) { return label.lossy; }), 0);
  EXPECT_GT(count("judging",
                  [](const Label& label) { return label.run.size() > 1 && label.run[1].what.induced(); }),
            0);
  EXPECT_GT(count("judging",
                  [](const Label& label) { return label.run.size() > 1 && !label.run[1].what.induced(); }),
            0);

  std::uintmax_t total = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(shipped_corpus())) {
    if (!entry.is_regular_file()) continue;
    EXPECT_LT(entry.file_size(), 4'000'000U) << entry.path();
    total += entry.file_size();
  }
  EXPECT_LT(total, 40'000'000U);
}

TEST(ShippedCorpus, CatchesMuteAlwaysFiringAndRandomDetectors) {
  const auto firing = [](double chance) {
    return Contestant{"", detect::pattern_names(),
                      [chance](const trace::Trace& trace, const std::filesystem::path&) {
                        std::mt19937_64 random(trace.first_time().value_or(0));
                        detect::Diagnosis diagnosis;
                        for (const std::string& pattern : detect::pattern_names()) {
                          if (std::bernoulli_distribution(chance)(random))
                            diagnosis.findings.push_back({pattern});
                        }
                        return diagnosis;
                      }};
  };
  const ValidationOptions lenient{.required = {.firing = true, .place = false, .culprit = false}};
  const auto results =
      validate(Corpus(shipped_corpus()), Oracles(), {firing(0), firing(1), firing(0.5)}, lenient);
  for (const Validation& result : results) EXPECT_FALSE(result.passed());
  for (const std::string& pattern : detect::pattern_names()) {
    EXPECT_EQ(tally(results[0], pattern).recall->value, 0) << pattern;
    EXPECT_LT(tally(results[1], pattern).precision->value, 0.5) << pattern;
    EXPECT_TRUE(any_answer(results[2], pattern, Answer::kFalseAlarm)) << pattern;
  }
}

// Detectors do not depend on each other, so one validation moves them all.
TEST(ShippedCorpus, CatchesEachMainThresholdMovedFarEitherWay) {
  constexpr double kFar = 100;
  detect::Settings strict;
  detect::Settings lax;
  for (const detect::Pattern& pattern : detect::patterns()) {
    if (pattern.thresholds.empty()) continue;
    const detect::Threshold& main = pattern.thresholds.front();
    const double stricter = pattern.low_is_bad ? 1 / kFar : kFar;
    strict.set(pattern.name, main.name, main.value * stricter);
    lax.set(pattern.name, main.name, main.value / stricter);
  }
  const auto results =
      validate(Corpus(shipped_corpus()), Oracles(), {own_detectors(strict), own_detectors(lax)}, {});
  for (const detect::Pattern& pattern : detect::patterns()) {
    if (pattern.thresholds.empty()) continue;
    EXPECT_TRUE(any_answer(results[0], pattern.name, Answer::kMiss))
        << pattern.name << " with a strict threshold";
    EXPECT_TRUE(any_answer(results[1], pattern.name, Answer::kFalseAlarm))
        << pattern.name << " with a lax threshold";
  }
}

}  // namespace
}  // namespace patlab::judge
