#include "report/html/charts.h"

namespace patlab::report {

std::string short_name(const std::string& function) {
  std::size_t begin = 0;
  int depth = 0;
  for (std::size_t i = 0; i + 1 < function.size() && function.compare(begin, 8, "operator") != 0; ++i) {
    depth += static_cast<int>(std::string_view("<({").find(function[i]) != std::string_view::npos);
    depth -= static_cast<int>(std::string_view(">)}").find(function[i]) != std::string_view::npos);
    if (depth == 0 && function[i] == ':' && function[i + 1] == ':') begin = i + 2;
  }
  return function.substr(begin);
}

Json mark_json(const Observed& run, Span span, std::string_view label) {
  return {{"begin", run.place(span.begin)}, {"end", run.place(span.end)}, {"label", label}};
}

Json extremes_json(const analysis::Reduced<analysis::Values>& history, const Observed& run) {
  Json points = Json::array();
  for (const analysis::Values& cell : history.cells()) {
    const auto [first, last] = std::ranges::minmax(cell.low, cell.high, {}, &analysis::Values::Point::time);
    points.insert(points.end(), {run.place(first.time), shortened(first.value)});
    if (last.value != first.value) points.insert(points.end(), {run.place(last.time), shortened(last.value)});
  }
  return points;
}

}  // namespace patlab::report
