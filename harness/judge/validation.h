#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/shard.h"
#include "judge/contestant.h"
#include "judge/score.h"

namespace patlab::judge {

struct Validation {
  std::string detector;
  std::vector<std::string> patterns;  // Then the analyses, if they were examined.
  Shard shard;
  std::vector<RunScore> runs;         // Sorted by name.
  std::vector<std::string> required;  // Results compare only if these are the same.
  std::vector<std::string> settings;  // The thresholds, or a specification's constants, that were changed.

  int count(Verdict verdict) const;
  bool passed() const;
};

struct ValidationOptions {
  std::string part;  // Empty for both.
  Shard shard;
  Requirements required;
  std::function<void(std::size_t done, std::size_t all)> progress;  // From any thread, one at a time.
};

// One validation for each contestant. Each run is unpacked once, and runs are spread over the cores.
std::vector<Validation> validate(const Corpus& corpus, const Oracles& oracles,
                                 const std::vector<Contestant>& contestants,
                                 const ValidationOptions& options);

inline constexpr int kValidationFormat = 1;
void to_json(Json& json, const Validation& validation);
void from_json(const Json& json, Validation& validation);

}  // namespace patlab::judge
