#include "report/raster.h"

#include <algorithm>
#include <cmath>

#include "base/json.h"

namespace patlab::report {

std::size_t Raster::cell_at(double time) const {
  return static_cast<std::size_t>(
      std::clamp((time - begin) / cell_length(), 0.0, static_cast<double>(cells - 1)));
}

void Raster::spread(std::vector<double>& sums, double from, double to, double amount) const {
  if (to < begin || from > end) return;
  for (std::size_t cell = cell_at(from); cell <= cell_at(to); ++cell) {
    const double left = begin + static_cast<double>(cell) * cell_length();
    const double inside = std::min(to, left + cell_length()) - std::max(from, left);
    sums[cell] += to > from ? amount * std::max(0.0, inside) / (to - from) : amount;
  }
}

std::vector<double> Raster::shares(const Json& layer, std::size_t state, std::size_t states) const {
  std::vector<double> sums(cells);
  for (std::size_t i = 0; i < layer.size(); i += 2 + states) {
    const double from = layer.at(i), to = layer.at(i + 1), thousandths = layer.at(i + 2 + state);
    spread(sums, from, to, (to - from) * thousandths / 1000 / cell_length());
  }
  return sums;
}

std::vector<double> Raster::heights(const Json& series) const {
  std::vector<double> values(cells);
  const auto points = series.at("points").get<std::vector<double>>();
  if (series.at("style") == "rate") {
    for (std::size_t i = 0; i + 2 < points.size(); i += 3)
      spread(values, points[i], points[i + 1], points[i + 2] * 1000 / cell_length());
    return values;
  }
  const bool slopes = series.at("style") == "line", holds = slopes || series.at("style") == "steps";
  for (std::size_t i = 0; i + 1 < points.size(); i += 2) {
    const double from = points[i];
    const double to = !holds ? from : i + 2 < points.size() ? points[i + 2] : std::max(from, end);
    if (to < begin || from > end) continue;
    const double rise = slopes && i + 3 < points.size() ? points[i + 3] - points[i + 1] : 0;
    for (std::size_t cell = cell_at(from); cell <= cell_at(to); ++cell) {
      const double reached = std::min(to, begin + static_cast<double>(cell + 1) * cell_length());
      values[cell] =
          std::max(values[cell], points[i + 1] + (to > from ? rise * (reached - from) / (to - from) : 0));
    }
  }
  return values;
}

}  // namespace patlab::report
