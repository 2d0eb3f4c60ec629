#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/html/charts.h"

namespace patlab::report {
namespace {

using Track = analysis::Track<analysis::Values>;

constexpr std::size_t kMostSubjects = 20, kMostFunctions = 3;

Json bar(double value, bool marked, std::string_view name = {}) {
  return {{"value", shortened(value)}, {"tone", marked ? "red" : "blue"}, {"name", name}};
}

// Within the finding's part of the run.
double total_of(const Track& track, const Scene& scene, std::size_t side) {
  const Span own = scene.finding.span.value_or(scene.sides.front().run.window);
  const Nanos shift = scene.sides[side].run.window.begin - scene.sides.front().run.window.begin;
  double total = 0;
  for (const analysis::Values& cell : track.history.cells()) {
    if (cell.span.end >= own.begin + shift && cell.span.end <= own.end + shift) total += cell.sum;
  }
  return total;
}

std::string culprit_name(const Party& culprit) {
  return culprit.kind == Party::Kind::kFunction ? culprit.name : describe(culprit);
}

struct Counts {
  double count = 0, per = 0;
};

// By function. A culprit that is a thread or a process has an entry too; the twin's is found by its name.
std::map<std::string, Counts> counts_in(const trace::CounterTable& table, const Scene& scene,
                                        std::size_t side, const ChartRecipe& recipe) {
  std::map<std::string, Counts> counts;
  for (const trace::CounterTable::Row& row : table.rows) {
    const auto add_to = [&](const std::string& name) {
      counts[name].count += row.counts[recipe.count];
      counts[name].per += row.counts[recipe.per.value_or(recipe.count)];
    };
    const auto owner = std::ranges::find_if(scene.finding.culprits, [&](const Party& culprit) {
      const auto is = [&](const Party& party) {
        return side == 0 ? party == culprit : party.kind == culprit.kind && party.comm == culprit.comm;
      };
      return culprit.kind != Party::Kind::kFunction && (is(row.party) || is(table.process));
    });
    const bool owned = owner != scene.finding.culprits.end();
    if (owned) add_to(culprit_name(*owner));
    if (row.party.kind == Party::Kind::kFunction) {
      add_to(row.party.name);
    } else if (!owned) {
      add_to("(no name)");
    }
  }
  return counts;
}

// A table is one process in one run of the work. This is from the culprits' table, or else from the busiest.
std::map<std::string, Counts> counts_of(const Scene& scene, std::size_t side, const ChartRecipe& recipe,
                                        bool& simulated) {
  std::map<std::string, Counts> best;
  std::pair most(-1.0, 0.0);
  for (const trace::CounterTable& table : scene.sides[side].survey.counters) {
    if (!table.counted[recipe.count] || !table.counted[recipe.per.value_or(recipe.count)]) continue;
    simulated = simulated || table.simulated;
    std::map<std::string, Counts> counts = counts_in(table, scene, side, recipe);
    std::pair weight(0.0, 0.0);
    for (const Party& culprit : scene.finding.culprits) weight.first += counts[culprit_name(culprit)].count;
    for (const trace::CounterTable::Row& row : table.rows) weight.second += row.counts[trace::kInstructions];
    if (weight <= most) continue;
    most = weight;
    best = std::move(counts);
  }
  return best;
}

// The culprits, then whoever ran the most instructions, so that all charts of a picture have the same rows.
std::vector<std::string> main_functions(const Scene& scene) {
  std::vector<std::string> names;
  names.reserve(scene.finding.culprits.size());
  for (const Party& culprit : scene.finding.culprits) names.push_back(culprit_name(culprit));
  bool simulated = false;
  const auto counts = counts_of(scene, 0, {}, simulated);
  std::vector<std::pair<std::string, Counts>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second.count; });
  for (const auto& [name, sum] : ranked) {
    const bool matters = sum.count >= ranked.front().second.count / 50;
    if (matters && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  names.resize(std::min(names.size(), kMostFunctions));
  return names;
}

}  // namespace

Json totals_chart(const Scene& scene, const ChartRecipe& recipe) {
  if (scene.finding.culprits.empty()) return {};
  const auto tracks_of = [&](std::size_t side, auto wanted) {
    return by_weight(scene.sides[side].survey.curves.at(recipe.gauges.front()->name).subjects(), wanted);
  };
  auto shown = tracks_of(0, [&](const Track& track) {
    return track.other.pid == scene.finding.culprits.front().pid && total_of(track, scene, 0) > 0;
  });
  if (shown.empty()) return {};
  shown.resize(std::min(shown.size(), kMostSubjects));
  std::ranges::sort(shown, {}, &Track::key);

  const std::vector<Role> culprits = cast(scene, {"culprits"});
  Json chart{{"kind", "columns"}, {"label", recipe.label}, {"across", recipe.across}};
  for (const Track* track : shown) {
    chart["names"].push_back(std::to_string(chart["names"].size() + 1));
    const bool marked = std::ranges::any_of(
        culprits, [&](const Role& role) { return role.has(0, track->thread, track->other); });
    chart["panels"][0]["bars"].push_back(bar(total_of(*track, scene, 0), marked, describe(track->other)));
    for (std::size_t side = 1; side < scene.sides.size(); ++side) {
      const auto twins =
          tracks_of(side, [&](const Track& twin) { return is_same_place(twin.other, track->other); });
      chart["panels"][side]["bars"].push_back(
          bar(twins.empty() ? 0 : total_of(*twins.front(), scene, side), marked));
    }
  }
  chart["legend"] = {state_json("culprit", "red"), state_json("others", "blue")};
  return chart;
}

Json counters_chart(const Scene& scene, const ChartRecipe& recipe) {
  const auto& evidence = scene.finding.evidence;
  const auto crossed = std::ranges::find(evidence, recipe.key, &detect::Evidence::name);
  if (!recipe.key.empty() && !evidence.empty() && crossed == evidence.end()) return {};
  const std::vector<std::string> names = main_functions(scene);
  bool simulated = false;
  if (names.empty() || counts_of(scene, 0, recipe, simulated).empty()) return {};

  Json chart{
      {"kind", "bars"}, {"label", recipe.label + (simulated ? ", simulated" : "")}, {"names", Json::array()}};
  for (const std::string& name : names) chart["names"].push_back(short_name(name));
  for (std::size_t side = 0; side < scene.sides.size(); ++side) {
    auto counts = counts_of(scene, side, recipe, simulated);
    Json& panel = chart["panels"].emplace_back(Json::object());
    for (const std::string& name : names) {
      const auto [count, per] = counts[name];
      panel["bars"].push_back(bar(recipe.scale * (recipe.per ? ratio(count, per) : count),
                                  panel["bars"].size() < scene.finding.culprits.size(), name));
    }
  }
  if (!scene.finding.culprits.empty()) chart["legend"].push_back(state_json("culprit", "red"));
  if (!scene.finding.culprits.empty() && names.size() > scene.finding.culprits.size())
    chart["legend"].push_back(state_json("other functions", "blue"));
  return chart;
}

Json witness_chart(const Scene& scene, const ChartRecipe& recipe) {
  Json chart{{"kind", "columns"}, {"label", recipe.label}, {"across", recipe.across}};
  for (const Scene::Side& side : scene.sides) {
    if (!side.run.planted || !side.run.planted->truth.details.contains(recipe.key)) return {};
    chart["names"] = Json::array();
    Json& panel = chart["panels"].emplace_back(Json::object());
    for (const Json& entry : side.run.planted->truth.details[recipe.key]) {
      chart["names"].push_back(entry.at("name"));
      panel["bars"].push_back(bar(entry.at("value"), entry.value("marked", false)));
    }
  }
  if (!recipe.marked.empty()) chart["legend"].push_back(state_json(recipe.marked, "red"));
  return chart;
}

Json evidence_chart(const Scene& scene, const ChartRecipe& recipe) {
  Json chart{{"kind", "bars"}, {"label", recipe.label}};
  for (const detect::Evidence& item : scene.finding.evidence) {
    if (item.threshold.value_or(0) <= 0) continue;
    chart["names"].push_back(item.name);
    for (std::size_t side = 0; side < scene.sides.size(); ++side)
      chart["panels"][side]["bars"].push_back(side == 0 ? bar(item.value / *item.threshold, true) : Json());
  }
  return chart.contains("names") ? chart : Json();
}

}  // namespace patlab::report
