#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "base/json.h"
#include "report/html/cast.h"
#include "report/html/recipe.h"

// Each returns a chart as the script of its kind in web/ takes it, or null if it has nothing to show.
namespace patlab::report {

Json lanes_chart(const Scene& scene, const ChartRecipe& recipe);
Json series_chart(const Scene& scene, const ChartRecipe& recipe);
Json totals_chart(const Scene& scene, const ChartRecipe& recipe);
Json counters_chart(const Scene& scene, const ChartRecipe& recipe);
Json witness_chart(const Scene& scene, const ChartRecipe& recipe);
Json evidence_chart(const Scene& scene, const ChartRecipe& recipe);

// A function's own name: "step<1>" for "void a::(anonymous namespace)::step<1>".
std::string short_name(const std::string& function);

// To three decimals, or to four digits if those are more, since each digit is a byte of the page.
inline double shortened(double value) {
  if (value == 0 || !std::isfinite(value)) return 0;
  const double unit = std::pow(10, std::max(3.0, 3 - std::floor(std::log10(std::abs(value)))));
  return std::round(value * unit) / unit;
}

Json mark_json(const Observed& run, Span span, std::string_view label);

// Each cell's lowest and highest value, as pairs of a time and a value.
Json extremes_json(const analysis::Reduced<analysis::Values>& history, const Observed& run);

// One layer of a lane: for each cell its beginning, its end, and each state's thousandths of it.
template <std::size_t States>
Json layer_json(analysis::Reduced<analysis::Shares<States>> history, std::size_t most, const Observed& run) {
  history.reduce_to(most);
  Json cells = Json::array();
  for (const auto& [span, times] : history.cells()) {
    cells.push_back(run.place(span.begin));
    cells.push_back(run.place(span.end));
    for (const Nanos time : times) cells.push_back(std::lround(std::ceil(1000 * ratio(time, span.length()))));
  }
  return cells;
}

inline Json state_json(std::string_view label, std::string_view tone) {
  return {{"label", label}, {"tone", tone}};
}

// `points` are x and y by turns.
inline Json series_json(std::string_view label, std::string_view tone, std::string_view style, Json points) {
  return {{"label", label}, {"tone", tone}, {"style", style}, {"points", std::move(points)}};
}

// A chart of these series, for a picture with one side.
inline Json plot_json(std::string_view label, const Json& series) {
  return {{"kind", "series"}, {"label", label}, {"panels", Json::array({{{"series", series}}})}};
}

}  // namespace patlab::report
