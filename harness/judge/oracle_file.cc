#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/toml.h"
#include "detect/pattern.h"
#include "judge/examiner.h"
#include "judge/oracle.h"

namespace patlab::judge {
namespace {

std::optional<double> optional_number(const TomlValue& table, std::string_view key) {
  const auto value = table.find(key);
  return value ? std::optional(value->number()) : std::nullopt;
}

std::vector<Parameter> read_parameters(const TomlValue& root) {
  std::vector<Parameter> parameters;
  for (const auto& [name, entry] : root.entries("parameters")) {
    entry.allow_keys({"default", "min", "max", "help"});
    const Parameter parameter{name, entry.at("default").number(), entry.at("min").number(),
                              entry.at("max").number(), entry.at("help").text()};
    if (!(parameter.min <= parameter.value && parameter.value <= parameter.max)) {
      entry.reject(fmt::format("the default of {} is not between its min and max", name));
    }
    parameters.push_back(parameter);
  }
  for (const Parameter& common : {
           Parameter{"lead_ms", 300, 0, 60'000, "The healthy lead-in lasts between one and two times this"},
           Parameter{"duration_ms", 1000, 1, 60'000, "How long the cause acts"},
           Parameter{"tail_ms", 300, 0, 60'000, "The healthy tail"},
       }) {
    if (std::ranges::count(parameters, common.name, &Parameter::name) == 0) parameters.push_back(common);
  }
  return parameters;
}

void set_parameter(const Oracle& oracle, Case& target, const std::string& name, const TomlValue& value) {
  const double number = value.number();
  try {
    oracle.set(target, name, number);
  } catch (const Error& error) {
    value.reject(error.what());
  }
}

std::vector<WitnessBound> read_bounds(const TomlValue& table) {
  std::vector<WitnessBound> all;
  for (const auto& [name, bounds] : table.entries()) {
    bounds.allow_keys({"min", "max"});
    if (bounds.entries().empty()) bounds.reject(fmt::format("the witness {} needs a min or a max", name));
    all.push_back({name, optional_number(bounds, "min"), optional_number(bounds, "max")});
  }
  if (all.empty()) table.reject("a case needs at least one witness");
  return all;
}

Case read_case(const Oracle& oracle, const TomlValue& table) {
  table.allow_keys({"variant", "form", "about", "set", "witness"});
  Case read{.pattern = oracle.pattern,
            .variant = table.at("variant").one_of(kVariants, "variant"),
            .about = table.at("about").text()};
  if (const auto form = table.find("form")) {
    read.form = form->text();
    const auto plain = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
    if (!std::ranges::all_of(read.form, plain))
      form->reject("a form is named with letters, digits, '-' and '_'");
  }
  if (std::ranges::count(oracle.cases, read.label(), &Case::label) > 0) {
    table.reject(fmt::format("a second {} case needs a form of its own", read.label()));
  }
  for (const Parameter& parameter : oracle.parameters) read.parameters[parameter.name] = parameter.value;
  for (const auto& [name, value] : table.entries("set")) set_parameter(oracle, read, name, value);
  read.witness = read_bounds(table.at("witness"));
  return read;
}

Sweep read_sweep(const Oracle& oracle, const TomlValue& table) {
  table.allow_keys({"form", "set", "parameter", "values", "judging", "harm"});
  std::vector<std::string> forms;
  for (const Case& each : oracle.cases) {
    if (each.induced()) forms.push_back(each.form);
  }
  const std::string form = table.find("form") ? table.at("form").one_of(forms, "form") : forms.front();
  Sweep sweep{*std::ranges::find_if(oracle.cases,
                                    [&](const Case& each) { return each.induced() && each.form == form; }),
              table.at("parameter").text()};
  for (const auto& [name, value] : table.entries("set")) set_parameter(oracle, sweep.base, name, value);
  sweep.base.witness = read_bounds(table.at("harm"));
  for (const auto& [key, list] : {std::pair{"values", &sweep.values}, std::pair{"judging", &sweep.judging}}) {
    for (const TomlValue& value : table.at(key).items()) {
      Case trial;
      set_parameter(oracle, trial, sweep.parameter, value);
      list->push_back(value.number());
    }
  }
  return sweep;
}

Overlap read_overlap(const std::string& pattern, const TomlValue& table) {
  table.allow_keys({"detector", "during", "variants", "forms", "reason"});
  const auto named = [&](std::string_view key, const std::vector<std::string>& known) {
    const auto value = table.find(key);
    return value ? value->one_of(known, "pattern") : pattern;
  };
  Overlap overlap{named("during", subject_names()),
                  named("detector", detect::pattern_names()),
                  {},
                  table.texts("forms"),
                  table.at("reason").text()};
  if ((overlap.during == pattern) == (overlap.detector == pattern)) {
    table.reject("an overlap names one other pattern, as either 'detector' or 'during'");
  }
  if (find_examiner(overlap.detector) != nullptr) table.reject("an analysis's overlap names a 'detector'");
  for (const TomlValue& item : table.items("variants"))
    overlap.variants.push_back(item.one_of(kVariants, "variant"));
  if (overlap.variants.empty()) overlap.variants = {"induced"};
  return overlap;
}

}  // namespace

Oracle read_oracle(const std::filesystem::path& file) {
  const TomlValue root = TomlValue::read(file);
  root.allow_keys({"recording", "tolerance_ms", "needs", "parameters", "case", "overlap", "sweep"});
  Oracle oracle{.pattern = file.stem(), .parameters = read_parameters(root)};
  const auto known = subject_names();
  if (std::ranges::count(known, oracle.pattern) == 0) {
    fail("{}: {}", file.string(), unknown_name("pattern", oracle.pattern, known));
  }
  if (const auto recording = root.find("recording")) {
    oracle.counters = recording->one_of({"trace", "counters"}, "recording") == "counters";
  }
  if (const auto tolerance = optional_number(root, "tolerance_ms")) oracle.tolerance = from_ms(*tolerance);
  if (const auto needs = root.find("needs")) {
    needs->allow_keys({"cpus", "modules", "programs", "tracers"});
    oracle.cpus = static_cast<int>(optional_number(*needs, "cpus").value_or(1));
    oracle.modules = needs->texts("modules");
    oracle.programs = needs->texts("programs");
    for (const TomlValue& tracer : needs->items("tracers"))
      oracle.tracers.push_back(tracer.one_of({"lttng-kernel", "lttng-ust", "perf"}, "tracer"));
  }
  for (const TomlValue& table : root.items("case")) oracle.cases.push_back(read_case(oracle, table));
  for (const char* variant : {"induced", "control"}) {
    if (std::ranges::count(oracle.cases, variant, &Case::variant) == 0) {
      root.reject(fmt::format("an oracle needs a [[case]] with variant = \"{}\"", variant));
    }
  }
  for (const TomlValue& table : root.items("overlap"))
    oracle.overlaps.push_back(read_overlap(oracle.pattern, table));
  if (const auto sweep = root.find("sweep")) {
    if (find_examiner(oracle.pattern) != nullptr) sweep->reject("only a pattern has a sweep");
    oracle.sweep = read_sweep(oracle, *sweep);
  }
  return oracle;
}

}  // namespace patlab::judge
