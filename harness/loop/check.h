#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/shard.h"
#include "loop/runner.h"

namespace patlab::loop {

// Each list that is empty means all.
struct CaseFilter {
  std::vector<std::string> patterns;
  std::vector<std::string> variants;
  std::vector<std::string> forms;
};

// Throws for an unknown name, and if no case is left.
std::vector<judge::Case> select_cases(const judge::Oracles& oracles, const CaseFilter& filter);

struct CheckResult {
  std::uint64_t seed = 0;
  std::filesystem::path folder;
  std::string machine;
  Shard shard;
  std::size_t planned = 0;  // More than the cases while the check runs, or if it was interrupted.
  std::vector<CaseResult> cases;
  Nanos elapsed = 0;
  std::vector<std::string> settings;  // The thresholds that were changed.

  int count(judge::Verdict verdict) const;
  int retakes() const;
  bool passed() const;
};

struct CheckObserver {
  std::function<void(const CheckResult& so_far, const judge::Case& next, Nanos time_left)> before_case;
  std::function<void(const CheckResult& so_far)> after_case;
};

// Keeps each run in folder/PATTERN/LABEL.
CheckResult run_check(Runner& runner, const std::vector<judge::Case>& all_cases, Shard shard,
                      std::uint64_t seed, const std::filesystem::path& folder, const CheckObserver& observer);

}  // namespace patlab::loop
