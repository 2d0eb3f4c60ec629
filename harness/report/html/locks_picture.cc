#include <fmt/core.h>

#include <algorithm>

#include "analysis/locks.h"
#include "report/html/analysis_pictures.h"
#include "report/html/charts.h"
#include "report/html/pictures.h"

namespace patlab::report {

Json locks_picture(const trace::Trace& trace) {
  constexpr std::size_t kMostLocks = 200;
  const analysis::LockAnalysis analysis = analysis::classify_locks(trace, {.top = kMostLocks});
  // By class. Each has a shape as well as a colour.
  constexpr std::array kClassTones{"blue", "red", "green", "black"};
  constexpr std::array kShapes{"discs", "squares", "triangles", "crosses"};
  double low = 0, high = 0;
  const auto add = [&](Json& series, const analysis::Place& place) {
    series["points"].insert(series["points"].end(), {shortened(place[0]), shortened(place[1])});
    low = std::min(low, place[0]);
    high = std::max(high, place[0]);
  };
  Json trained = Json::array(), measured = Json::array();
  for (std::size_t kind = 0; kind < analysis::kLockClasses.size(); ++kind) {
    trained.emplace_back(series_json("", kClassTones[kind], "dots", Json::array()))["faint"] = true;
    measured.push_back(
        series_json(analysis::kLockClasses[kind], kClassTones[kind], kShapes[kind], Json::array()));
  }
  for (const analysis::PlacedClass& point : analysis.map.points)
    add(trained[static_cast<int>(point.kind)], point.place);
  std::size_t placed = 0;
  for (const analysis::ClassifiedLock& lock : analysis.locks) {
    if (!lock.place) continue;
    Json& series = measured[static_cast<int>(lock.kind)];
    add(series, *lock.place);
    series["names"].push_back(short_name(lock.name));
    series["notes"].push_back(fmt::format("{}: taken {} times, waited for {}", describe(lock.party),
                                          lock.metrics.gets(), format_duration(lock.metrics.waited)));
    ++placed;
  }
  // The names that are drawn first get the room.
  std::ranges::rotate(measured.get_ref<Json::array_t&>(), measured.get_ref<Json::array_t&>().begin() + 1);
  trained.insert(trained.end(), measured.begin(), measured.end());

  const auto component = [&](std::size_t i) {
    return fmt::format("Principal component {} ({:.0f}% of the variance)", i + 1,
                       100 * analysis.map.explained[i]);
  };
  Json picture = blank_picture("locks", "The locks, by their kind of contention",
                               analysis.locks.empty()
                                   ? analysis.no_locks
                                   : fmt::format("{} of the trace's {} locks, in front of the locks that the "
                                                 "classes were learnt from (faint).",
                                                 placed, std::ssize(analysis.locks) + analysis.left_out));
  picture["reading"] =
      "Locks that behave alike lie close together. The axes are mixtures of the locks' metrics, and have no "
      "unit.";
  picture["x"] = value_axis(component(0), low, high);
  picture["charts"].push_back(plot_json(component(1), trained));
  return picture;
}

}  // namespace patlab::report
