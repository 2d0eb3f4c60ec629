#pragma once

#include <cstdint>
#include <optional>

#include "analysis/adapt_learner.h"
#include "analysis/adapt_log.h"
#include "record/plan.h"

namespace patlab::record {

// What the agent is to do for `patlab adapt`.
struct Adaptation {
  // Without series, they are learned first: for `learn_for`, or with 0 until the end.
  analysis::Profile profile;
  Nanos learn_for = 0;
  analysis::Cutoff cutoff;
  std::int64_t runs = 1;  // Of the program, one after another.

  analysis::AdaptRules rules;
  std::optional<Plan> capture;  // What every capture records. Without it nothing is switched.
  std::int64_t ring_kb = 0;     // For each CPU; 0 to suit the period.
};

// Where the agent puts a profile that it has learned.
inline constexpr const char* kProfileName = "profile.toml";

void to_json(Json& json, const Adaptation& adaptation);
void from_json(const Json& json, Adaptation& adaptation);

}  // namespace patlab::record
