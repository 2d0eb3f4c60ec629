#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "detect/diagnosis_json.h"
#include "report/check.h"

namespace patlab::report {
namespace {

Json case_json(const loop::CaseResult& result, const Reproducer& reproduce) {
  Json json;
  json["pattern"] = result.judged.pattern;
  json["variant"] = result.judged.variant;
  json["form"] = result.judged.form;
  json["verdict"] = name_of(result.judgement.verdict);
  json["reason"] = result.judgement.reason;
  json["seed"] = result.seed;
  json["retakes"] = result.retakes;
  json["disturbed"] = result.disturbed;
  json["elapsed_ns"] = result.elapsed;
  json["parameters"] = result.judged.parameters;
  json["reproduce"] = reproduce(result);
  if (!result.folder.empty()) json["run"] = result.folder.string();
  if (!result.planted.empty()) json["truth"] = result.planted.front().truth;
  if (result.examined) json["signal"] = *result.examined;
  if (result.diagnosis) {
    json["findings"] = result.diagnosis->findings;
    json["detectors"] = result.diagnosis->detectors;
  }
  return json;
}

}  // namespace

Json check_json(const loop::CheckResult& check, const Reproducer& reproduce) {
  Json json;
  json["format"] = kCheckFormat;
  json["command"] = "check";
  json["shard"] = check.shard.text();
  json["passed"] = check.passed();
  json["seed"] = check.seed;
  json["settings"] = check.settings;
  json["clock"] = "monotonic";
  json["machine"] = check.machine;
  json["folder"] = check.folder.string();
  json["planned"] = check.planned;
  json["retakes"] = check.retakes();
  json["elapsed_ns"] = check.elapsed;
  json["cases"] = Json::array();
  for (const loop::CaseResult& result : check.cases) json["cases"].push_back(case_json(result, reproduce));
  return json;
}

void add_check_json(loop::CheckResult& check, const Json& json,
                    std::map<std::string, std::string>& reproducers) {
  check.seed = json.at("seed");
  check.settings = json.value("settings", std::vector<std::string>());
  check.planned += json.at("planned").get<std::size_t>();
  check.elapsed += json.at("elapsed_ns").get<Nanos>();
  if (check.machine.empty()) check.machine = json.at("machine");
  for (const Json& entry : json.at("cases")) {
    loop::CaseResult result{
        .judged = {.pattern = entry.at("pattern"),
                   .variant = entry.at("variant"),
                   .form = entry.at("form"),
                   .parameters = entry.at("parameters")},
        .seed = entry.at("seed"),
        .judgement = {judge::verdict_named(entry.at("verdict").get<std::string>()), entry.at("reason")},
        .folder = entry.value("run", ""),
        .retakes = entry.at("retakes"),
        .disturbed = entry.at("disturbed"),
        .elapsed = entry.at("elapsed_ns")};
    if (std::ranges::count(judge::kVariants, result.judged.variant) == 0)
      fail("unknown variant '{}'", result.judged.variant);
    if (entry.contains("truth"))
      result.planted.push_back({result.judged, entry["truth"].get<judge::Truth>()});
    if (entry.contains("signal")) result.examined = entry["signal"].get<double>();
    if (entry.contains("findings")) result.diagnosis = entry.get<detect::Diagnosis>();
    reproducers[result.judged.pattern + result.judged.label()] = entry.at("reproduce");
    check.cases.push_back(std::move(result));
  }
}

}  // namespace patlab::report
