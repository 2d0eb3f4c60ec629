#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "detect/pattern.h"

namespace patlab::detect {

// The thresholds that the user changed. An unknown name is an error that suggests the nearest.
class Settings {
 public:
  // "PATTERN.THRESHOLD=VALUE"
  void set(std::string_view assignment);
  void set(std::string_view pattern, std::string_view threshold, double value);
  // A TOML file with a table for each pattern.
  void load(const std::filesystem::path& file);

  Limits limits(const Pattern& pattern) const;

 private:
  std::map<std::string, Limits, std::less<>> changed_;
};

// "PATTERN.THRESHOLD=VALUE" for each threshold that is not at its default, however it was set.
std::vector<std::string> assignments_of(const Settings& settings);

}  // namespace patlab::detect
