#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/measure.h"
#include "base/time.h"
#include "trace/counter_file.h"

namespace patlab::report {

// docs/reports.md describes the keys.
struct ChartRecipe {
  std::string kind;
  std::vector<std::string> of;
  std::string label;
  std::vector<const analysis::Measure*> measures;
  bool log = false;
  std::string key;  // Of a witness's details, or of the evidence that has a counter's threshold.
  std::string across;
  std::string marked;
  trace::Counter count = trace::kInstructions;
  std::optional<trace::Counter> per;
  double scale = 1;
};

// How one pattern is drawn.
struct Recipe {
  std::string title;
  std::string reading;
  std::string event;  // What a finding without a length is marked as.
  Nanos focus = 0;    // How much to show at first, round the finding's beginning. 0 for everything.
  std::vector<ChartRecipe> charts;
};

Recipe read_recipe(const std::filesystem::path& file);

// pictures/PATTERN.toml, or else pictures/default.toml.
Recipe recipe_for(std::string_view pattern);

}  // namespace patlab::report
