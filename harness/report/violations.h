#pragma once

#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "logic/check.h"

namespace patlab::report {

// `match` if it is what satisfies the specification.
std::string violation_text(const logic::Violation& violation, bool match);

// The closing line. `shown` counts those that were printed.
std::string verdict_text(const logic::Outcome& outcome, std::int64_t shown);

Json outcome_json(const logic::Spec& spec, const logic::Outcome& outcome,
                  const std::vector<logic::Violation>& violations);

}  // namespace patlab::report
