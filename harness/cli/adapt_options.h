#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "analysis/adapt_learner.h"
#include "analysis/adapt_log.h"
#include "base/error.h"
#include "cli/command.h"

namespace patlab::cli {

// How a profile is learned.
struct LearningOptions {
  Options options();

  analysis::Profile blank_profile() const;
  analysis::Cutoff cutoff() const;

  std::optional<double> share, period_ms, snapshot_ms;
  std::optional<std::int64_t> at_least;
  bool frame_pointers = false;
};

// How the controller decides.
struct RuleOptions {
  Options options();

  // `rules` with what was given.
  analysis::AdaptRules over(analysis::AdaptRules rules) const;

  std::optional<double> beta, on, off, confidence, min_change;
  std::optional<std::int64_t> stale_after;
  bool both_ways = false;
  bool published = false;
};

// Throws if any of them was given. `why` follows its name.
void refuse_given(const Options& options, std::string_view why);

// The value of an option, or `usual`. Throws if it is out of range.
template <class T>
T in_range(std::optional<T> given, T usual, T least, T most, std::string_view option) {
  if (given && !(*given >= least && *given <= most)) fail("{} must be from {} to {}", option, least, most);
  return given.value_or(usual);
}

}  // namespace patlab::cli
