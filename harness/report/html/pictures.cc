#include "report/html/pictures.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "detect/pattern.h"
#include "report/html/charts.h"

namespace patlab::report {
namespace {

constexpr std::size_t kMostMarks = 12;

void add_charts(Json& picture, const Scene& scene, const std::vector<ChartRecipe>& recipes) {
  const std::map<std::string_view, Json (*)(const Scene&, const ChartRecipe&)> makers{
      {"lanes", lanes_chart},      {"lock-lanes", lanes_chart},  {"series", series_chart},
      {"totals", totals_chart},    {"counters", counters_chart}, {"witness", witness_chart},
      {"evidence", evidence_chart}};
  for (const ChartRecipe& recipe : recipes) {
    if (Json chart = makers.at(recipe.kind)(scene, recipe); !chart.is_null())
      picture["charts"].push_back(std::move(chart));
  }
}

Json side_json(const Scene::Side& side, std::string_view note) {
  Json json{{"label", side.run.label}, {"note", note}, {"marks", Json::array()}};
  for (const auto& loss : side.survey.losses.cells())
    json["losses"].push_back(mark_json(side.run, loss.span, "events lost"));
  return json;
}

std::string status_note(const Observed& run, const std::string& pattern) {
  const detect::Status status = run.diagnosis.outcome(pattern)->status;
  if (status == detect::Status::kFired) return "found";
  return status == detect::Status::kQuiet ? "nothing found" : std::string(name_of(status));
}

detect::Finding subject_of(const std::string& pattern, const Observed& run) {
  if (const auto findings = run.diagnosis.findings_of(pattern); !findings.empty()) return findings.front();
  if (!run.planted) return {};
  const judge::Truth& truth = run.planted->truth;
  return {.span = truth.span, .culprits = truth.culprits, .victims = truth.victims};
}

// A user's trace can be hours long, and its finding a second.
Span first_view(const Recipe& recipe, const Observed& run, Span found) {
  constexpr int kMostContext = 10;
  const Nanos context = std::max(found.length(), kSecond);
  Span view = run.window;
  if (view.length() > kMostContext * context) view = {found.begin - context, found.end + context};
  if (recipe.focus > 0 && run.planted)
    view = {found.begin - recipe.focus / 5, found.begin + recipe.focus * 4 / 5};
  return {std::max(view.begin, run.window.begin), std::min(view.end, run.window.end)};
}

std::vector<ChartRecipe> counter_overview() {
  const auto chart = [](const char* label, trace::Counter count, std::optional<trace::Counter> per) {
    return ChartRecipe{
        .kind = "counters", .label = label, .count = count, .per = per, .scale = per ? 1000 : 1e-6};
  };
  using enum trace::Counter;
  return {chart("Instructions (millions)", kInstructions, {}),
          chart("Branches guessed wrong, per 1000 instructions", kBranchMisses, kInstructions),
          chart("Loads from main memory, per 1000 instructions", kCacheLoadMisses, kInstructions),
          chart("Data page walks, per 1000 instructions", kDataTlbMisses, kInstructions),
          chart("Code page walks, per 1000 instructions", kCodeTlbMisses, kInstructions)};
}

std::vector<ChartRecipe> event_overview() {
  std::vector<ChartRecipe> recipes;
  for (const analysis::Gauge& gauge : analysis::gauges()) {
    // Levels of several subjects do not make one line.
    std::vector<std::string> of{"others"};
    if (gauge.style != analysis::Gauge::Style::kLevel) of.emplace_back("all");
    if (gauge.overview > 0) recipes.push_back({.kind = "series", .of = of, .gauges = {&gauge}});
  }
  std::ranges::sort(recipes, {}, [](const ChartRecipe& recipe) { return recipe.gauges.front()->overview; });
  return recipes;
}

}  // namespace

Json blank_picture(std::string_view id, std::string_view title, std::string_view subtitle) {
  return {{"id", id}, {"title", title}, {"subtitle", subtitle}, {"charts", Json::array()}};
}

void set_time_axis(Json& picture, double length_ms, std::string_view label) {
  picture["x"] = {{"label", label}, {"time", true}, {"domain", {0, std::max(length_ms, 0.001)}}};
}

Json value_axis(std::string_view label, double low, double high) {
  const bool log = low > 0 && high > 20 * low;
  const double room = high > low ? (high - low) / 20 : 1;
  return {{"label", label},
          {"log", log},
          {"domain", log ? Json{low / 1.3, high * 1.3} : Json{low - room, high + room}}};
}

Json pattern_picture(const std::string& pattern, const Observed& run, const Observed* twin,
                     std::size_t detail) {
  const Recipe recipe = recipe_for(pattern);
  Scene scene{.finding = subject_of(pattern, run), .detail = detail};
  const bool found = !scene.finding.pattern.empty();
  scene.sides.push_back({run, run.host(scene.finding.host)});
  if (twin != nullptr) scene.sides.push_back({*twin, twin->host(scene.finding.host)});

  const std::string_view claim = recipe.title.empty() ? detect::find_pattern(pattern).summary : recipe.title;
  Json picture = blank_picture(
      pattern, found ? fmt::format("{}: {}", pattern, claim) : "No finding of " + pattern,
      found ? scene.finding.summary
            : "Culprits and victims are named for the parts that they have in the induced case.");
  const bool example = found && run.planted && run.planted->what.induced() &&
                       run.planted->what.pattern == pattern && twin != nullptr;
  picture["reading"] = (found ? "" : "Where the pattern is present: ") + recipe.reading +
                       (example ? " " + recipe.example : "");
  Nanos length = 0;
  for (const Scene::Side& side : scene.sides) {
    Json& json = picture["sides"].emplace_back(
        side_json(side, side.run.label.empty() ? "" : status_note(side.run, pattern)));
    for (const detect::Finding& finding : side.run.diagnosis.findings_of(pattern)) {
      if (finding.span && json["marks"].empty())
        json["marks"].push_back(
            mark_json(side.run, *finding.span, recipe.event.empty() ? "finding" : recipe.event));
    }
    length = std::max(length, side.run.window.length());
  }
  set_time_axis(picture, to_ms(length));
  if (scene.finding.span) {
    const Span view = first_view(recipe, run, *scene.finding.span);
    if (view.length() > 0) picture["x"]["view"] = {run.place(view.begin), run.place(view.end)};
  }
  add_charts(picture, scene, recipe.charts);
  return picture["charts"].empty() ? Json() : picture;
}

Json overview_picture(const Observed& run, const analysis::Survey& host, std::size_t detail) {
  const std::string suffix = run.hosts.size() > 1 ? host.host : "";
  Json picture = blank_picture(suffix.empty() ? "timeline" : "timeline-" + suffix,
                               suffix.empty() ? "The whole trace" : "The whole trace of " + suffix, "");
  picture["tall"] = true;
  Scene scene{.sides = {{run, host}}, .detail = detail};
  Json& side = picture["sides"].emplace_back(side_json(scene.sides.front(), ""));
  for (const detect::Finding& finding : run.diagnosis.findings) {
    if (finding.span && finding.host == suffix && side["marks"].size() < kMostMarks)
      side["marks"].push_back(mark_json(run, *finding.span, finding.pattern));
  }
  set_time_axis(picture, to_ms(run.window.length()));
  if (run.window.length() > 0) {
    add_charts(picture, scene, {{.kind = "lock-lanes", .of = {"others", "cpus"}}});
    scene.detail /= 12;
    add_charts(picture, scene, event_overview());
  }
  add_charts(picture, scene, counter_overview());
  return picture["charts"].empty() ? Json() : picture;
}

}  // namespace patlab::report
