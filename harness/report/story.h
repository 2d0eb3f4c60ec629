#pragma once

#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "loop/runner.h"
#include "report/style.h"

namespace patlab::report {

// One case, or an induced case and then its control: what was induced, their figures side by side, their
// timelines, the finding and the fix.
std::string story_text(const std::vector<loop::CaseResult>& runs, const Json& picture, const Style& style);

// "Induced", "Control" or "Near miss".
std::string title_of(const judge::Case& what);

}  // namespace patlab::report
