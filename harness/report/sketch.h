#pragma once

#include <string>

#include "base/json_fwd.h"
#include "report/style.h"

namespace patlab::report {

// A report's picture (html/pictures.h) in characters, with its sides on the same scales. Empty for null.
std::string sketch_text(const Json& picture, const Style& style);

}  // namespace patlab::report
