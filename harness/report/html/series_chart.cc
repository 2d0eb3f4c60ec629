#include <algorithm>

#include "report/html/charts.h"

namespace patlab::report {
namespace {

using analysis::Measure;
using analysis::Values;
using History = analysis::Reduced<Values>;
using Track = analysis::Track<Values>;

constexpr std::size_t kMostOthers = 6;

struct Line {
  std::string label, tone;
  Measure::Style style;
  History history;
};

History merged(const std::vector<const Track*>& tracks) {
  std::vector<Values> cells;
  for (const Track* track : tracks) std::ranges::copy(track->history.cells(), std::back_inserter(cells));
  std::ranges::stable_sort(cells, {}, [](const Values& cell) { return cell.span.begin; });
  History history;
  for (const Values& cell : cells) history.add(cell);
  return history;
}

// Pairs of a time and a value; for a rate, a beginning, an end and a sum.
Json points_json(const Line& line, const Observed& run) {
  Json points = Json::array();
  const auto add = [&](Nanos time, double value) {
    points.push_back(run.place(time));
    points.push_back(shortened(value));
  };
  double total = 0;
  if (line.style == Measure::Style::kTotal) add(run.window.begin, 0);
  for (const Values& cell : line.history.cells()) {
    if (line.style == Measure::Style::kRate) {
      points.push_back(run.place(cell.span.begin));
      add(cell.span.end, cell.sum);
    } else if (line.style == Measure::Style::kTotal) {
      if (cell.span.end >= run.window.begin) add(cell.span.end, total += cell.sum);
    } else {
      const auto [first, last] = std::ranges::minmax(cell.low, cell.high, {}, &Values::Point::time);
      add(first.time, first.value);
      if (last.value != first.value) add(last.time, last.value);
    }
  }
  if (line.style == Measure::Style::kTotal && points[points.size() - 2] < run.place(run.window.end))
    add(run.window.end, total);
  return points;
}

// The roles that some measure has a track of, on any side.
std::vector<Role> measured_roles(const Scene& scene, const ChartRecipe& recipe) {
  std::vector<Role> roles = cast(scene, recipe.of);
  std::erase_if(roles, [&](const Role& role) {
    for (std::size_t side = 0; side < scene.sides.size(); ++side) {
      for (const Measure* measure : recipe.measures) {
        const auto& tracks = scene.sides[side].survey.series.at(measure->name).subjects().all();
        if (std::ranges::any_of(tracks, [&](const Track& t) { return role.has(side, t.thread, t.other); }))
          return false;
      }
    }
    return true;
  });
  return roles;
}

std::vector<Line> lines_of(const Scene& scene, std::size_t side, const ChartRecipe& recipe,
                           const std::vector<Role>& roles) {
  std::vector<Line> lines;
  std::size_t tones = 0;
  for (const Measure* measure : recipe.measures) {
    const analysis::Series& series = scene.sides[side].survey.series.at(measure->name);
    const auto add = [&](const std::string& who, History history) {
      const std::string what(recipe.measures.size() > 1 ? measure->label : "");
      const std::string label =
          what.empty() || roles.size() < 2 ? (what.empty() ? who : what) : what + ", " + who;
      lines.push_back({label, kTones[tones++ % kTones.size()], measure->style, std::move(history)});
    };
    const auto is_of = [side](const Role& role, const Track& track) {
      return role.has(side, track.thread, track.other);
    };
    if (std::ranges::count(recipe.of, "all") > 0) add("", series.whole());
    for (const Role& role : roles)
      add(role.part + " " + role.name,
          merged(by_weight(series.subjects(), [&](const Track& t) { return is_of(role, t); })));
    if (std::ranges::count(recipe.of, "others") == 0) continue;
    auto others = by_weight(series.subjects(), [&](const Track& track) {
      return std::ranges::none_of(roles, [&](const Role& role) { return is_of(role, track); });
    });
    others.resize(std::min(others.size(), kMostOthers));
    for (const Track* track : others) {
      const std::string name = describe(track->thread.serial != 0 ? track->thread.party() : track->other);
      lines.insert(lines.begin(),
                   roles.empty() ? Line{name, kTones[tones++ % kTones.size()], measure->style, track->history}
                                 : Line{"others", "grey", measure->style, track->history});
    }
  }
  return lines;
}

}  // namespace

Json series_chart(const Scene& scene, const ChartRecipe& recipe) {
  constexpr std::array kStyles{"dots", "steps", "rate", "steps"};
  const Measure& first = *recipe.measures.front();
  const std::vector<Role> roles = measured_roles(scene, recipe);
  Json chart{{"kind", "series"},
             {"label", recipe.label.empty() ? first.label : recipe.label},
             {"unit", first.unit},
             {"log", recipe.log}};
  for (std::size_t side = 0; side < scene.sides.size(); ++side) {
    std::vector<Line> lines = lines_of(scene, side, recipe, roles);
    Json& panel = chart["panels"].emplace_back(Json{{"series", Json::array()}});
    for (Line& line : lines) {
      line.history.reduce_to(scene.detail / lines.size());
      panel["series"].push_back(series_json(line.label, line.tone, kStyles[static_cast<int>(line.style)],
                                            points_json(line, scene.sides[side].run)));
    }
  }
  return chart;
}

}  // namespace patlab::report
