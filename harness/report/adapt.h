#pragma once

#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "loop/adapt.h"

namespace patlab::report {

// "caller > callee".
std::string pair_name(const analysis::Series& series);

std::string learned_text(const analysis::Profile& profile);

// The switches with their reasons, then what each capture shows.
std::string adapt_text(const analysis::AdaptSummary& summary, const std::vector<loop::Captured>& captures);
Json adapt_json(const analysis::AdaptSummary& summary, const std::vector<loop::Captured>& captures);

}  // namespace patlab::report
