#include "report/explanation.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "detect/diagnosis.h"
#include "logic/spec.h"
#include "trace/words.h"

namespace patlab::report {
namespace {

std::vector<std::string> event_names(const detect::Pattern& pattern) {
  std::vector<std::string> names;
  for (const model::Probe& probe : detect::probes_for({std::string(pattern.name)})) {
    names.emplace_back(probe.kind == model::Probe::Kind::kSamples ? "cpu-clock" : probe.name);
  }
  return names;
}

std::string entry(const std::string& term, std::string_view meaning) {
  return wrapped(fmt::format("  {:<30}  ", term), meaning);
}

std::vector<logic::ShippedSpec> specs_of(std::string_view pattern) {
  std::vector<logic::ShippedSpec> specs = logic::shipped_specs();
  // Parsing them all would take most of `explain`'s time.
  std::erase_if(specs, [&](const auto& spec) {
    return read_file(spec.file).find(pattern) == std::string::npos ||
           logic::read_spec(spec.file).declared.pattern != pattern;
  });
  std::ranges::stable_partition(specs, [&](const auto& spec) { return spec.name == pattern; });
  return specs;
}

std::string specifications_text(std::string_view pattern) {
  std::string text;
  for (const logic::ShippedSpec& spec : specs_of(pattern)) {
    text += fmt::format("\nAs a specification: patlab monitor {} TRACE\n", spec.name);
    const std::string source = read_file(spec.file);
    for (std::string_view rest = source; !rest.empty();) {
      const std::string_view line = trace::take_until(rest, '\n');
      text += fmt::format("{}{}\n", line.empty() ? "" : "  ", line);
    }
  }
  if (!text.empty()) return text;
  return fmt::format("\nNo specification: {}.\n",
                     detect::find_pattern(pattern).reads_counters
                         ? "counter totals have no order in time for a temporal logic to judge"
                         : "it takes the critical path, which is neither an event nor a fact");
}

Json specifications_json(std::string_view pattern) {
  Json json = Json::array();
  for (const logic::ShippedSpec& spec : specs_of(pattern))
    json.push_back({{"name", spec.name}, {"text", read_file(spec.file)}});
  return json;
}

}  // namespace

std::string explanation_text(const detect::Pattern& pattern, const judge::Oracle& oracle) {
  std::string text = fmt::format("{}: {}\n\n{}\n", pattern.name, pattern.summary, wrapped("", pattern.story));
  text += wrapped("Rule    ", pattern.rule) + wrapped("Try     ", pattern.advice);
  if (!pattern.reads_counters) text += wrapped("Events  ", absl::StrJoin(event_names(pattern), ", "));

  text += fmt::format("\nCases (patlab run {} --variant V [--form F])\n", pattern.name);
  for (const judge::Case& each : oracle.cases) {
    text +=
        entry(each.form.empty() ? each.variant : fmt::format("{}, {}", each.variant, each.form), each.about);
  }
  text += fmt::format("\nParameters (patlab run {} --set NAME=VALUE)\n", pattern.name);
  for (const judge::Parameter& parameter : oracle.parameters) {
    text += entry(fmt::format("{} = {}", parameter.name, parameter.value),
                  fmt::format("{} ({} to {})", parameter.help, parameter.min, parameter.max));
  }
  if (!pattern.thresholds.empty())
    text += fmt::format("\nThresholds (patlab detect --set {}.NAME=VALUE)\n", pattern.name);
  for (const detect::Threshold& threshold : pattern.thresholds) {
    text += entry(fmt::format("{} = {}", threshold.name, threshold.value), threshold.help);
  }
  return text + specifications_text(pattern.name);
}

Json explanation_json(const detect::Pattern& pattern, const judge::Oracle& oracle) {
  Json json;
  json["name"] = pattern.name;
  json["summary"] = pattern.summary;
  json["story"] = pattern.story;
  json["rule"] = pattern.rule;
  json["advice"] = pattern.advice;
  json["signal"] = pattern.signal;
  json["events"] = event_names(pattern);
  for (const char* list : {"cases", "parameters", "thresholds"}) json[list] = Json::array();
  for (const judge::Case& each : oracle.cases) {
    json["cases"].push_back({{"variant", each.variant}, {"form", each.form}, {"about", each.about}});
  }
  for (const judge::Parameter& parameter : oracle.parameters) {
    json["parameters"].push_back({{"name", parameter.name},
                                  {"default", parameter.value},
                                  {"min", parameter.min},
                                  {"max", parameter.max},
                                  {"help", parameter.help}});
  }
  for (const detect::Threshold& threshold : pattern.thresholds) {
    json["thresholds"].push_back(
        {{"name", threshold.name}, {"default", threshold.value}, {"help", threshold.help}});
  }
  json["specifications"] = specifications_json(pattern.name);
  return json;
}

}  // namespace patlab::report
