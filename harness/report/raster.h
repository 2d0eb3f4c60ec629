#pragma once

#include <cstddef>
#include <vector>

#include "base/json_fwd.h"

namespace patlab::report {

// Cuts a picture's time axis, in milliseconds, into equal cells.
struct Raster {
  double begin = 0;
  double end = 0;
  std::size_t cells = 0;

  double cell_length() const { return (end - begin) / static_cast<double>(cells); }
  // The nearest, for a time outside.
  std::size_t cell_at(double time) const;

  // For each cell, the part of it that a lane's layer spends in the state.
  std::vector<double> shares(const Json& layer, std::size_t state, std::size_t states) const;
  // For each cell, a series's highest value, or its sum in a second if it is a rate.
  std::vector<double> heights(const Json& series) const;

 private:
  void spread(std::vector<double>& sums, double from, double to, double amount) const;
};

}  // namespace patlab::report
