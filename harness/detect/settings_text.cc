#include "detect/settings_text.h"

#include <fmt/core.h>

namespace patlab::detect {

std::vector<std::string> assignments_of(const Settings& settings) {
  std::vector<std::string> assignments;
  for (const Pattern& pattern : patterns()) {
    const Limits limits = settings.limits(pattern);
    for (const Threshold& threshold : pattern.thresholds) {
      if (const double value = limits[threshold.name]; value != threshold.value)
        assignments.push_back(fmt::format("{}.{}={}", pattern.name, threshold.name, value));
    }
  }
  return assignments;
}

}  // namespace patlab::detect
