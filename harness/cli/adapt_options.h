#pragma once

#include <cstdint>
#include <optional>

#include "analysis/adapt_learner.h"
#include "analysis/adapt_log.h"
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

}  // namespace patlab::cli
