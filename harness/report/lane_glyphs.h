#pragma once

#include <cstddef>
#include <set>
#include <string>

#include "base/json_fwd.h"
#include "report/raster.h"
#include "report/style.h"

namespace patlab::report {

// Turns the rows of a chart of lanes into a character for each cell, and remembers which it has used.
class LaneGlyphs {
 public:
  LaneGlyphs(const Raster& raster, const Style& style) : raster_(raster), style_(style) {}

  // One line for any number of lanes.
  std::string row(const Json& lanes);
  std::string legend() const;

 private:
  const Raster& raster_;
  const Style& style_;
  std::set<std::size_t> used_;
};

}  // namespace patlab::report
