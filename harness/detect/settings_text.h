#pragma once

#include <string>
#include <vector>

#include "detect/settings.h"

namespace patlab::detect {

// "PATTERN.THRESHOLD=VALUE" for each threshold that is not at its default, however it was set.
std::vector<std::string> assignments_of(const Settings& settings);

}  // namespace patlab::detect
