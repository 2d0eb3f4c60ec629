#include "detect/settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/toml.h"

namespace patlab::detect {
namespace {
// Keeps a threshold in milliseconds within the range of Nanos.
constexpr double kLargestThreshold = 1e12;
}  // namespace

void Settings::set(std::string_view assignment) {
  const auto [key, value] = parse_assignment(assignment);
  const std::size_t dot = key.find('.');
  if (dot == std::string::npos) fail("'{}': a threshold is set as PATTERN.THRESHOLD=VALUE", assignment);
  set(key.substr(0, dot), key.substr(dot + 1), value);
}

void Settings::set(std::string_view pattern, std::string_view threshold, double value) {
  std::vector<std::string> known;
  for (const Threshold& declared : find_pattern(pattern).thresholds) known.emplace_back(declared.name);
  if (std::ranges::find(known, threshold) == known.end()) {
    fail("{}: {}", pattern, unknown_name("threshold", threshold, known));
  }
  if (!(value >= 0 && value <= kLargestThreshold)) {
    fail("{}.{}: {} is not between 0 and {:g}", pattern, threshold, value, kLargestThreshold);
  }
  changed_[std::string(pattern)].values[std::string(threshold)] = value;
}

void Settings::load(const std::filesystem::path& file) {
  const TomlValue root = TomlValue::read(file);
  root.allow_keys(pattern_names(), "pattern");
  for (const auto& [pattern, table] : root.entries()) {
    for (const auto& [threshold, value] : table.entries()) {
      const double number = value.number();
      try {
        set(pattern, threshold, number);
      } catch (const Error& error) {
        value.reject(error.what());
      }
    }
  }
}

Limits Settings::limits(const Pattern& pattern) const {
  const auto changed = changed_.find(pattern.name);
  Limits limits = changed == changed_.end() ? Limits{} : changed->second;
  for (const Threshold& threshold : pattern.thresholds)
    limits.values.emplace(threshold.name, threshold.value);
  return limits;
}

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
