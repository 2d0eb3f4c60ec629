#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "judge/corpus.h"
#include "loop/runner.h"

namespace patlab::loop {

using Labels = std::vector<const judge::Label*>;

// The whole recordings of the case's pattern, variant and form, and the one among some whose parameters fit
// best.
Labels recordings_of(const judge::Corpus& corpus, const judge::Case& wanted);
const judge::Label& most_like(const Labels& labels, const judge::Case& wanted);

// Takes cases from a corpus instead of a machine. They are diagnosed and judged anew.
class Replayer {
 public:
  Replayer(std::filesystem::path corpus, const Runner& runner);

  // The recording of the case that has all of `required`, and otherwise is the most like it. Throws, with the
  // values that there are.
  const judge::Label& find(const judge::Case& wanted, const judge::Values& required = {},
                           std::optional<std::uint64_t> seed = {}) const;

  // Leaves a run in `folder`. For any thread.
  CaseResult replay(const judge::Case& wanted, const judge::Label& label,
                    const std::filesystem::path& folder) const;

  // Where it was recorded.
  std::string machine(const judge::Label& label) const;

  // Runs in here cost no copy.
  const std::filesystem::path& scratch() const { return corpus_.scratch(); }

 private:
  Json stored(const judge::Label& label) const;
  std::uint64_t seed_of(const judge::Label& label) const;

  std::filesystem::path folder_;
  judge::Corpus corpus_;
  const Runner& runner_;
};

}  // namespace patlab::loop
