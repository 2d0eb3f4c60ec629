#include <fmt/core.h>

#include <algorithm>

#include "model/priority.h"
#include "report/html/charts.h"

namespace patlab::report {
namespace {

using analysis::Survey;
using Track = analysis::Track<analysis::Shares<3>>;

constexpr std::size_t kMostInRow = 48, kMostOthers = 20, kMostCpuRows = 4, kMostCpus = 64;
constexpr double kLeastShare = 0.1;  // Of the busiest lane in its row.

struct Row {
  std::string label, note;
  std::vector<std::vector<const Track*>> tracks;  // By side.
};

std::vector<const Track*> tracks_of(const Role& role, std::size_t side, const Survey& survey,
                                    std::size_t& all) {
  auto tracks = by_weight(survey.states, [&](const Track& t) { return role.has(side, t.thread, t.other); });
  const double least = tracks.empty() ? 0 : kLeastShare * tracks.front()->weight;
  std::erase_if(tracks, [&](const Track* track) { return track->weight < least; });
  all = tracks.size();
  tracks.resize(std::min(all, kMostInRow));
  std::ranges::sort(tracks, {}, &Track::key);
  return tracks;
}

void add_roles(std::vector<Row>& rows, const Scene& scene, const ChartRecipe& recipe) {
  std::vector<Role> roles = cast(scene, recipe.of);
  const bool unequal =
      std::ranges::any_of(roles, [](const Role& r) { return r.priority != model::Thread::kNicePriority; });
  std::ranges::stable_sort(roles, {}, &Role::priority);
  for (const Role& role : roles) {
    Row row{role.part + " " + role.name, unequal ? model::priority_text(role.priority) : ""};
    std::vector<std::size_t> counts(scene.sides.size());
    for (std::size_t side = 0; side < counts.size(); ++side)
      row.tracks.push_back(tracks_of(role, side, scene.sides[side].survey, counts[side]));
    if (counts.front() > kMostInRow)
      row.note = fmt::format("the busiest {} of {}", kMostInRow, counts.front());
    if (counts.front() > 1 && counts.front() <= kMostInRow)
      row.note = unequal ? row.note + ", a lane each" : "a lane for each thread";
    if (counts.front() > 0) rows.push_back(std::move(row));
  }
}

void add_others(std::vector<Row>& rows, const Scene& scene) {
  auto tracks = by_weight(scene.sides.front().survey.states, [&](const Track& track) {
    return std::ranges::none_of(
        rows, [&](const Row& row) { return std::ranges::count(row.tracks.front(), &track) > 0; });
  });
  tracks.resize(std::min(tracks.size(), kMostOthers));
  for (const Track* track : tracks) {
    const model::Thread& thread = track->thread;
    Row row{fmt::format("{} ({})", thread.comm(), thread.tid),
            thread.priority == model::Thread::kNicePriority ? "" : model::priority_text(thread.priority),
            {{track}}};
    row.tracks.resize(scene.sides.size());
    rows.push_back(std::move(row));
  }
}

void add_cpus(std::vector<Row>& rows, const Scene& scene) {
  Row all{"CPUs", "a lane for each"};
  for (const Scene::Side& side : scene.sides) {
    auto& tracks = all.tracks.emplace_back(by_weight(side.survey.cpus, [](const Track&) { return true; }));
    tracks.resize(std::min(tracks.size(), kMostCpus));
    std::ranges::sort(tracks, {}, &Track::key);
  }
  if (all.tracks.front().size() > kMostCpuRows) return rows.push_back(std::move(all));
  for (const Track* cpu : all.tracks.front()) {
    Row& row = rows.emplace_back(Row{fmt::format("CPU {}", cpu->key.first), "", all.tracks});
    for (auto& tracks : row.tracks)
      std::erase_if(tracks, [&](const Track* other) { return other->key != cpu->key; });
  }
}

Json lane_json(const Track& track, const Scene::Side& side, bool locks, std::size_t most) {
  const model::Thread& thread = track.thread;
  if (thread.serial == 0) {
    return {{"name", fmt::format("CPU {}", track.key.first)},
            {"layers", {{"cpu", layer_json(track.history, most, side.run)}}}};
  }
  Json layers{{"thread", layer_json(track.history, most, side.run)}};
  const auto add = [&](const char* name, const Survey::Lanes& lanes) {
    if (const Track* own = lanes.of(thread); locks && own != nullptr)
      layers[name] = layer_json(own->history, most, side.run);
  };
  add("wait", side.survey.lock_waits);
  add("hold", side.survey.lock_holds);
  return {{"name", fmt::format("{}, {}", describe(thread.party()), model::priority_text(thread.priority))},
          {"layers", std::move(layers)}};
}

Json layer_kinds() {
  const Json none;
  return {{"thread",
           {{"states",
             {state_json("running", "blue"), state_json("waiting for a CPU", "orange"),
              state_json("asleep", "pale")}}}},
          {"cpu", {{"states", {state_json("CPU busy", "green"), none, none}}, {"outlined", true}}},
          {"wait",
           {{"states",
             {state_json("waiting for a lock", "purple"), state_json("spinning on a lock", "red"), none}}}},
          {"hold", {{"states", {state_json("holding a lock", "black"), none, none}}, {"thin", true}}}};
}

}  // namespace

Json lanes_chart(const Scene& scene, const ChartRecipe& recipe) {
  std::vector<Row> rows;
  add_roles(rows, scene, recipe);
  if (std::ranges::count(recipe.of, "others") > 0) add_others(rows, scene);
  if (std::ranges::count(recipe.of, "cpus") > 0) add_cpus(rows, scene);
  if (rows.empty()) return {};

  std::size_t lanes = 0;
  Json chart{{"kind", "lanes"}, {"layers", layer_kinds()}};
  for (const Row& row : rows) {
    chart["rows"].push_back({{"label", row.label}, {"note", row.note}});
    lanes += std::ranges::max(row.tracks, {}, &std::vector<const Track*>::size).size();
  }
  for (std::size_t side = 0; side < scene.sides.size(); ++side) {
    Json& panel = chart["panels"].emplace_back(Json::object());
    for (const Row& row : rows) {
      Json& json = panel["rows"].emplace_back(Json::array());
      for (const Track* track : row.tracks[side])
        json.push_back(
            lane_json(*track, scene.sides[side], recipe.kind == "lock-lanes", scene.detail / lanes));
    }
  }
  return chart;
}

}  // namespace patlab::report
