#include "report/html/recipe.h"

#include <algorithm>

#include "base/files.h"
#include "base/names.h"
#include "base/toml.h"

namespace patlab::report {
namespace {

constexpr std::array kStyles{"dots", "stems", "level", "rate", "total"};

const analysis::Gauge* gauge_named(const TomlValue& value) {
  std::vector<std::string> names;
  names.reserve(analysis::gauges().size());
  for (const analysis::Gauge& gauge : analysis::gauges()) names.emplace_back(gauge.name);
  return &*std::ranges::find(analysis::gauges(), value.one_of(names, "gauge"), &analysis::Gauge::name);
}

trace::Counter counter_named(const TomlValue& value) {
  const std::optional<trace::Counter> counter = trace::counter_of(value.text());
  if (!counter) value.reject("expected perf's name for a counter that patlab reads");
  return *counter;
}

std::string text_or_nothing(const TomlValue& table, std::string_view key) {
  const std::optional<TomlValue> value = table.find(key);
  return value ? value->text() : "";
}

ChartRecipe read_chart(const TomlValue& table) {
  table.allow_keys({"kind", "of", "label", "gauges", "style", "tone", "lines", "axis", "key", "across",
                    "marked", "count", "per", "scale"});
  ChartRecipe chart{
      .kind = table.at("kind").one_of(
          {"lanes", "lock-lanes", "series", "totals", "counters", "witness", "evidence"}, "kind"),
      .label = text_or_nothing(table, "label"),
      .key = text_or_nothing(table, "key"),
      .across = text_or_nothing(table, "across"),
      .marked = text_or_nothing(table, "marked")};
  for (const TomlValue& who : table.items("of"))
    chart.of.push_back(who.one_of({"victims", "culprits", "peers", "others", "all", "cpus"}, "subject"));
  for (const TomlValue& name : table.items("gauges")) chart.gauges.push_back(gauge_named(name));
  if ((chart.kind == "series" || chart.kind == "totals") && chart.gauges.empty())
    table.reject("this kind needs gauges");
  if (const auto style = table.find("style"))
    chart.style = enum_named<analysis::Gauge::Style>(
        kStyles, style->one_of({kStyles.begin(), kStyles.end()}, "style"), "style");
  if (const auto tone = table.find("tone")) chart.tone = tone->one_of({kTones.begin(), kTones.end()}, "tone");
  if (const auto lines = table.find("lines"))
    chart.one_line = lines->one_of({"each", "one"}, "value") == "one";
  if (const auto axis = table.find("axis")) chart.log = axis->one_of({"linear", "log"}, "axis") == "log";
  if (chart.kind == "counters") chart.count = counter_named(table.at("count"));
  if (const auto per = table.find("per")) chart.per = counter_named(*per);
  if (const auto scale = table.find("scale")) chart.scale = scale->number();
  return chart;
}

}  // namespace

Recipe read_recipe(const std::filesystem::path& file) {
  const TomlValue root = TomlValue::read(file);
  root.allow_keys({"title", "reading", "example", "event", "focus_ms", "chart"});
  Recipe recipe{text_or_nothing(root, "title"), root.at("reading").text(), text_or_nothing(root, "example"),
                text_or_nothing(root, "event")};
  if (const auto focus = root.find("focus_ms")) recipe.focus = from_ms(focus->number());
  for (const TomlValue& table : root.at("chart").items()) recipe.charts.push_back(read_chart(table));
  return recipe;
}

Recipe recipe_for(std::string_view pattern) {
  const std::filesystem::path folder = resource_dir() / "pictures";
  const std::filesystem::path own = folder / (std::string(pattern) + ".toml");
  return read_recipe(std::filesystem::exists(own) ? own : folder / "default.toml");
}

}  // namespace patlab::report
