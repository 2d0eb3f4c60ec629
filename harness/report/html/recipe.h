#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/gauge.h"
#include "base/time.h"
#include "trace/counter_file.h"

namespace patlab::report {

// In the order in which lines take them. web/svg.js has the colours.
inline constexpr std::array kTones{"red", "blue", "green", "orange", "purple", "sky", "black"};

// docs/reports.md describes the keys.
struct ChartRecipe {
  std::string kind;
  std::vector<std::string> of;
  std::string label;
  std::vector<const analysis::Gauge*> gauges;
  std::optional<analysis::Gauge::Style> style;
  bool log = false;
  bool one_line = false;
  std::string tone;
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
  std::string reading;  // Holds for any trace.
  std::string example;  // Holds for the induced case beside its control.
  std::string event;    // What a finding without a length is marked as.
  Nanos focus = 0;      // How much to show at first, round the finding's beginning. 0 for everything.
  std::vector<ChartRecipe> charts;
};

Recipe read_recipe(const std::filesystem::path& file);

// pictures/PATTERN.toml, or else pictures/default.toml.
Recipe recipe_for(std::string_view pattern);

}  // namespace patlab::report
