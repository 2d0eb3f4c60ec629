#include <algorithm>

#include "report/html/charts.h"

namespace patlab::report {
namespace {

using analysis::Gauge;
using analysis::Values;
using History = analysis::Reduced<Values>;
using Track = analysis::Track<Values>;

constexpr std::size_t kMostOthers = 4;

struct Line {
  std::string label, tone;
  Gauge::Style style;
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

// A beginning, an end and a sum for each cell.
Json sums_json(const History& history, const Observed& run) {
  Json points = Json::array();
  for (const Values& cell : history.cells())
    points.insert(points.end(), {run.place(cell.span.begin), run.place(cell.span.end), shortened(cell.sum)});
  return points;
}

// The corners of the running sum within the window.
Json total_json(const History& history, const Observed& run) {
  Json points = Json::array();
  double total = 0;
  Nanos latest = run.window.begin;
  const auto reach = [&](Nanos time) {
    latest = std::clamp(time, latest, run.window.end);
    points.insert(points.end(), {run.place(latest), shortened(total)});
  };
  reach(latest);
  for (const Values& cell : history.cells()) {
    if (cell.span.end < run.window.begin || cell.span.begin > run.window.end) continue;
    reach(cell.span.begin);
    total +=
        cell.sum * (cell.span.length() > 0 ? ratio(overlap(cell.span, run.window), cell.span.length()) : 1);
    reach(cell.span.end);
  }
  reach(run.window.end);
  return points;
}

Json points_json(const Line& line, const Observed& run) {
  if (line.style == Gauge::Style::kRate) return sums_json(line.history, run);
  return line.style == Gauge::Style::kTotal ? total_json(line.history, run)
                                            : extremes_json(line.history, run);
}

// The roles that some gauge has a track of, on any side.
std::vector<Role> measured_roles(const Scene& scene, const ChartRecipe& recipe) {
  std::vector<Role> roles = cast(scene, recipe.of);
  std::erase_if(roles, [&](const Role& role) {
    for (std::size_t side = 0; side < scene.sides.size(); ++side) {
      for (const Gauge* gauge : recipe.gauges) {
        const auto& tracks = scene.sides[side].survey.curves.at(gauge->name).subjects().all();
        if (std::ranges::any_of(tracks, [&](const Track& t) { return role.has(side, t.thread, t.other); }))
          return false;
      }
    }
    return true;
  });
  return recipe.one_line && roles.size() > 1 ? std::vector{crowd_of(roles)} : roles;
}

std::string name_of(const Track& track) {
  Party party = track.thread.serial != 0 ? track.thread.party() : track.other;
  party.name = short_name(party.name);
  return describe(party);
}

// From the back to the front.
std::vector<Line> lines_of(const Scene& scene, std::size_t side, const ChartRecipe& recipe,
                           const std::vector<Role>& roles) {
  const auto wants = [&](const char* word) { return std::ranges::count(recipe.of, word) > 0; };
  const auto is_of = [side](const Role& role, const Track& track) {
    return role.has(side, track.thread, track.other);
  };
  std::size_t tones = recipe.tone.empty() ? 0 : std::ranges::find(kTones, recipe.tone) - kTones.begin();
  const auto next_tone = [&] { return kTones[tones++ % kTones.size()]; };
  std::vector<Line> lines;
  for (const Gauge* gauge : recipe.gauges) {
    const analysis::Curves& curves = scene.sides[side].survey.curves.at(gauge->name);
    const Gauge::Style style = recipe.style.value_or(gauge->style);
    const auto label = [&](const std::string& who) {
      if (recipe.gauges.size() == 1) return who;
      return std::string(gauge->label) + (roles.size() > 1 ? ", " + who : "");
    };
    // Where nobody is named, an empty chart would say that nothing happened.
    if (wants("all") || (!wants("others") && cast(scene, recipe.of).empty()))
      lines.push_back({label("all"), wants("others") ? "grey" : next_tone(), style, curves.whole()});
    auto others = by_weight(curves.subjects(), [&](const Track& track) {
      return std::ranges::none_of(roles, [&](const Role& role) { return is_of(role, track); });
    });
    others.resize(wants("others") ? std::min(others.size(), kMostOthers) : 0);
    for (const Track* track : others)
      lines.push_back({roles.empty() ? name_of(*track) : "others", roles.empty() ? next_tone() : "grey",
                       style, track->history});
    for (const Role& role : roles) {
      const auto tracks =
          by_weight(curves.subjects(), [&](const Track& track) { return is_of(role, track); });
      lines.push_back({label(role.part + " " + role.name), next_tone(), style, merged(tracks)});
    }
  }
  return lines;
}

}  // namespace

Json series_chart(const Scene& scene, const ChartRecipe& recipe) {
  constexpr std::array kStyles{"dots", "stems", "steps", "rate", "line"};
  const Gauge& first = *recipe.gauges.front();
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
