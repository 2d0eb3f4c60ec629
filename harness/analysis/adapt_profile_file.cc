#include "analysis/adapt_profile_file.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/toml.h"

namespace patlab::analysis {
namespace {

constexpr int kFormat = 1;

// JSON's strings, numbers and lists are TOML's too.
std::string assignments(const Json& object) {
  std::string text;
  for (const auto& [key, value] : object.items()) {
    const bool blank = value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty();
    if (key != "series" && !blank) text += fmt::format("{} = {}", key, json_line(value));
  }
  return text;
}

double number(const TomlValue& table, const char* key, double usual, double least, double most) {
  const auto value = table.find(key);
  if (value && !(value->number() >= least && value->number() <= most))
    value->reject(fmt::format("'{}' must be from {} to {}", key, least, most));
  return value ? value->number() : usual;
}

std::string text(const TomlValue& table, const char* key) {
  const auto value = table.find(key);
  return value ? value->text() : "";
}

std::string choice(const TomlValue& table, const char* key, const std::vector<std::string>& choices) {
  const auto value = table.find(key);
  return value ? value->one_of(choices, key) : choices.front();
}

std::vector<std::string> event_names(const TomlValue& table, const char* key) {
  for (const TomlValue& item : table.items(key)) {
    const std::string name = item.text();
    if (name.empty() || !std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; }))
      item.reject(fmt::format("'{}' is no name of LTTng's: those have only letters, digits and '_'", name));
  }
  return table.texts(key);
}

Json series_json(const TomlValue& table) {
  Json json = {{"parent", table.at("parent").text()},
               {"child", table.at("child").text()},
               {"kind", choice(table, "kind", {kCallKinds.begin(), kCallKinds.end()})},
               {"measure", choice(table, "measure", {kMeasures.begin(), kMeasures.end()})},
               {"baseline_ms", number(table, "baseline_ms", 0, 0, 1e9)},
               {"spread", number(table, "spread", 0, 0, 10)},
               {"calls", number(table, "calls", 0, 0, 1e15)},
               {"variation", number(table, "variation", 0, 0, 1e9)},
               {"probe", text(table, "probe")},
               {"binary", text(table, "binary")},
               {"build_id", absl::AsciiStrToLower(text(table, "build_id"))},
               {"syscalls", event_names(table, "syscalls")},
               {"tracepoints", event_names(table, "tracepoints")}};
  std::vector<std::string> keys;
  for (const auto& item : json.items()) keys.push_back(item.key());
  table.allow_keys(keys);
  if (text(table, "parent").empty() || text(table, "child").empty())
    table.reject("'parent' or 'child' is empty");
  if (json["kind"] == "function" && !text(table, "probe").empty() && text(table, "binary").empty())
    table.reject("a function's 'probe' needs its 'binary'");
  // A spread makes a baseline of 0 count, which only a load can have, and only if it says so.
  if (!table.find("baseline_ms") || (json["measure"] == "duration" && json["baseline_ms"] == 0))
    json["spread"] = 0;
  if (json["kind"] == "syscall" && !table.find("syscalls")) json["syscalls"] = Json::array({json["child"]});
  return json;
}

}  // namespace

std::string profile_text(const Profile& profile) {
  const Json json = profile;
  std::string text = fmt::format(
      "# What `patlab adapt` follows. Delete a series, or add one: it needs only a parent, a child and, if "
      "the\n"
      "# child is a system call or in a driver, its kind.\nformat = {}\n{}",
      kFormat, assignments(json));
  for (const Json& series : json["series"]) text += fmt::format("\n[[series]]\n{}", assignments(series));
  return text;
}

Profile read_profile(const std::filesystem::path& file) {
  const TomlValue root = TomlValue::read(file);
  if (root.at("format").number() > kFormat)
    root.at("format").reject(fmt::format("this patlab reads profiles up to format {}; upgrade it", kFormat));
  root.allow_keys({"format", "snapshot_ms", "period_ms", "stacks", "pairs_seen", "series"});
  const double snapshot = number(root, "snapshot_ms", to_ms(Profile().snapshot), 0.01, 1000);
  Json json = {{"snapshot_ms", snapshot},
               {"period_ms", number(root, "period_ms", to_ms(Profile().period), 10, 3'600'000)},
               {"stacks", choice(root, "stacks", {"unwound", "frame-pointers"})},
               {"pairs_seen", number(root, "pairs_seen", 0, 0, 1e15)},
               {"series", Json::array()}};
  std::set<Json> seen;
  for (const TomlValue& table : root.items("series")) {
    const Json series = series_json(table);
    if (!seen.insert(Json::array({series["parent"], series["child"], series["kind"], series["measure"]}))
             .second)
      table.reject("this series is listed twice");
    json["series"].push_back(series);
  }
  if (seen.empty()) root.reject("the profile has no [[series]]");
  return json;
}

}  // namespace patlab::analysis
