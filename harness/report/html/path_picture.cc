#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/thread_path.h"
#include "base/error.h"
#include "report/critical_path.h"
#include "report/html/analysis_pictures.h"
#include "report/html/charts.h"
#include "report/html/pictures.h"

namespace patlab::report {
namespace {

using Cell = analysis::Shares<analysis::kEdges>;

constexpr std::size_t kMostRows = 12, kMostHandovers = 2000;

Json edge_states() {
  constexpr std::array<const char*, analysis::kEdges> kEdgeTones{"blue",  "orange", "black", "grey", "sky",
                                                                 "green", "purple", "red",   "pale"};
  Json states = Json::array();
  for (std::size_t edge = 0; edge < analysis::kEdges; ++edge)
    states.push_back(state_json(name_of(static_cast<analysis::Edge>(edge)), kEdgeTones[edge]));
  return states;
}

// The threads with the largest shares have a row each, and the rest share the last.
Json path_chart(const analysis::ExecutionGraph& graph, const analysis::PathSummary& path,
                std::size_t detail) {
  const Observed clock{.window = path.query.span};
  std::map<const analysis::Life*, std::size_t> row_of;
  std::vector<Nanos> totals(std::min(path.by_thread.size(), kMostRows));
  for (const analysis::ThreadShare& share : path.by_thread) {
    const std::size_t row = std::min(row_of.size(), kMostRows - 1);
    row_of[share.life] = row;
    totals[row] += share.total;
  }
  std::vector<analysis::Reduced<Cell>> lanes(totals.size());
  Json panel{{"handovers", Json::array()}};
  std::optional<std::size_t> previous;
  for (const analysis::PathSegment& segment : path.timeline) {
    const std::size_t row = row_of.at(segment.life);
    lanes[row].add(Cell::of(segment.span, static_cast<std::size_t>(segment.edge)), detail);
    if (previous && *previous != row && path.timeline.size() <= kMostHandovers)
      panel["handovers"].push_back({clock.place(segment.span.begin), *previous, row});
    previous = row;
  }
  Json chart{{"kind", "lanes"}, {"layers", {{"path", {{"states", edge_states()}}}}}};
  for (std::size_t row = 0; row < lanes.size(); ++row) {
    const bool rest = row == kMostRows - 1 && path.by_thread.size() > kMostRows;
    const std::string name = rest ? fmt::format("{} others", path.by_thread.size() - row)
                                  : life_name(graph, *path.by_thread[row].life);
    chart["rows"].push_back(
        {{"label", name},
         {"note", fmt::format("{:.0f}% of the path", 100 * ratio(totals[row], path.query.span.length()))}});
    const Json lane{{"name", name},
                    {"layers", {{"path", layer_json(lanes[row], detail / lanes.size(), clock)}}}};
    panel["rows"].push_back(Json::array({lane}));
  }
  chart["panels"].push_back(std::move(panel));
  return chart;
}

}  // namespace

Json critical_path_picture(const trace::Trace& trace, std::int64_t tid, std::optional<Span> span,
                           std::size_t detail) {
  analysis::Execution execution;
  const std::optional<analysis::PathSummary> path = analysis::path_of_thread(trace, tid, span, execution);
  if (!path) fail("thread {} was not scheduled then; `patlab threads` lists those that were", tid);
  const Span lived = path->query.span;

  Json picture =
      blank_picture("critical-path", "The critical path of " + describe(path->query.life->thread.party()),
                    fmt::format("Where its {} went, through every thread that it waited for.",
                                format_duration(lived.length())));
  picture["reading"] =
      "At each moment one row is filled: the thread on which this one's progress then depended, in the "
      "colour of what it was doing. Only a change to what is on the path can make the thread finish sooner.";
  set_time_axis(picture, to_ms(lived.length()), "Time along the path");
  picture["charts"].push_back(path_chart(execution.graph, *path, detail));
  return picture;
}

}  // namespace patlab::report
