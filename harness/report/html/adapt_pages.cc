#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analysis/adapt_log.h"
#include "base/text.h"
#include "report/adapt.h"
#include "report/html/charts.h"
#include "report/html/pictures.h"
#include "report/html/result_pages.h"

namespace patlab::report {
namespace {

using analysis::Values;
using History = analysis::Reduced<Values>;

constexpr std::size_t kMostCells = 600, kMostSwitches = 500;

// One series of the profile, over the whole log.
struct Course {
  History readings, flagged, forecasts, band, scores;
  analysis::Reduced<analysis::Shares<1>> traced;
  std::optional<Nanos> on_since;
  int switches = 0;

  void add(const analysis::AdaptPoint& point, Nanos time) {
    const auto at = [&](double value) { return Values::of({time, time}, value); };
    scores.add(at(point.score), kMostCells);
    if (point.reading)
      (point.flag == analysis::Flag::kUsual ? readings : flagged).add(at(*point.reading), kMostCells);
    if (!point.band) return;
    forecasts.add(at(point.band->forecast), kMostCells);
    Values both = at(point.band->low);
    both.absorb(at(point.band->high));
    band.add(both, kMostCells);
  }

  void turn(bool on, Nanos time) {
    if (on_since) traced.add(analysis::Shares<1>::of({*on_since, time}, 0), kMostCells);
    on_since = on ? std::optional(time) : std::nullopt;
    switches += static_cast<int>(on);
  }
};

Json band_json(const History& band, const Observed& clock) {
  Json points = Json::array();
  for (const Values& cell : band.cells())
    points.insert(points.end(),
                  {clock.place(cell.span.end), shortened(cell.low.value), shortened(cell.high.value)});
  return points;
}

Json course_picture(const analysis::AdaptHead& head, std::size_t index, const Course& course,
                    const Observed& clock) {
  const analysis::Series& series = head.profile.series[index];
  Json picture = blank_picture(fmt::format("adapt-{}", index + 1), pair_name(series),
                               course.switches == 0
                                   ? "Tracing was never switched on."
                                   : fmt::format("Times that tracing was switched on: {}.", course.switches));
  picture["reading"] =
      "Each dot is one period's reading, and the band is where the forecast expected it. Anomalies raise the "
      "score. Tracing goes on above the upper threshold, and off below the lower.";
  const double length = to_ms(clock.window.length());
  set_time_axis(picture, length);
  Json& marks = picture["sides"][0]["marks"] = Json::array();
  for (const auto& traced : course.traced.cells())
    marks.push_back(mark_json(clock, traced.span, "tracing on"));

  const auto line = [&](std::string_view label, const char* tone, const char* style, const History& history) {
    return series_json(label, tone, style, extremes_json(history, clock));
  };
  Json readings =
      plot_json(series.measure == analysis::Measure::kDuration ? "Mean call" : "Time in calls",
                {series_json(fmt::format("{}% forecast band", format_number(100 * head.rules.confidence)),
                             "sky", "band", band_json(course.band, clock)),
                 line("", "sky", "line", course.forecasts), line("reading", "blue", "dots", course.readings),
                 line("anomaly", "red", "triangles", course.flagged)});
  readings["unit"] = series.unit();
  readings["weight"] = 2;
  readings["log"] = true;
  picture["charts"].push_back(std::move(readings));
  picture["charts"].push_back(plot_json(
      "Score", {series_json("on and off", "black", "dashed", {0, head.rules.on, length, head.rules.on}),
                series_json("", "black", "dashed", {0, head.rules.off, length, head.rules.off}),
                line("score", "purple", "steps", course.scores)}));
  return picture;
}

}  // namespace

void add_adaptation(Page& page, const std::filesystem::path& log, std::size_t most_pictures) {
  analysis::AdaptHead head;
  std::vector<Course> courses;
  std::optional<Span> span;
  std::vector<std::vector<Json>> switches, captures;
  const auto when = [&](Nanos time) { return format_duration(time - span.value_or(Span{}).begin); };
  const auto on_step = [&](const analysis::AdaptStep& step) {
    span = Span{span ? span->begin : step.end - head.profile.period, step.end};
    for (std::size_t i = 0; i < step.points.size(); ++i) courses.at(i).add(step.points[i], step.end);
    for (const analysis::AdaptSwitch& turned : step.switches) {
      courses.at(turned.series).turn(turned.on, step.end);
      if (switches.size() < kMostSwitches)
        switches.push_back({when(step.end), head.profile.series[turned.series].name(),
                            turned.on ? "on" : "off", turned.reason});
    }
  };
  analysis::read_adapt_log(
      log, [&](const analysis::AdaptHead& read) { courses.resize((head = read).profile.series.size()); },
      on_step,
      [&](const analysis::AdaptCapture& capture) {
        if (captures.size() < kMostSwitches)
          captures.push_back(
              {when(capture.span.begin), format_duration(capture.span.length()), capture.folder});
      });

  const Observed clock{.window = span.value_or(Span{})};
  std::vector<std::size_t> order(courses.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return courses[i].switches; });
  order.resize(std::min(order.size(), most_pictures));
  page.paragraph(
      fmt::format("{} of {} series, those that switched most first.", order.size(), courses.size()));
  for (const std::size_t i : order) {
    courses[i].turn(false, clock.window.end);
    page.picture(course_picture(head, i, courses[i], clock));
  }
  page.heading(switches.size() < kMostSwitches ? "Switches"
                                               : fmt::format("The first {} switches", kMostSwitches));
  page.table({"Time", "Series", "Tracing", "Reason"}, switches);
  if (!captures.empty()) {
    page.heading("Recordings");
    page.table({"Time", "Length", "Folder"}, captures);
  }
}

}  // namespace patlab::report
