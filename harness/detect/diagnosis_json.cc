#include "detect/diagnosis_json.h"

#include "base/span_json.h"
#include "model/losses_json.h"

namespace patlab::detect {

void to_json(Json& json, const Finding& finding) {
  json["pattern"] = finding.pattern;
  if (!finding.host.empty()) json["host"] = finding.host;
  put_span(json, finding.span);
  json["culprits"] = finding.culprits;
  json["victims"] = finding.victims;
  json["lost_ns"] = finding.lost;
  json["episodes"] = finding.episodes;
  json["summary"] = finding.summary;
  if (!finding.function.empty()) json["function"] = finding.function;
  if (!finding.caused_by.empty()) json["caused_by"] = finding.caused_by;
  json["evidence"] = Json::object();
  json["thresholds"] = Json::object();
  for (const Evidence& item : finding.evidence) {
    json["evidence"][item.name] = item.value;
    if (item.threshold) json["thresholds"][item.name] = *item.threshold;
  }
  json["advice"] = finding.advice;
}

void to_json(Json& json, const Outcome& outcome) {
  json["pattern"] = outcome.pattern;
  json["status"] = name_of(outcome.status);
  json["reason"] = outcome.reason;
  if (outcome.signal) json["signal"][std::string(find_pattern(outcome.pattern).signal)] = *outcome.signal;
  if (outcome.signal && outcome.threshold) json["threshold"] = *outcome.threshold;
}

void to_json(Json& json, const Diagnosis& diagnosis) {
  json["clock"] = diagnosis.clock;
  put_span(json, diagnosis.span);
  json["findings"] = diagnosis.findings;
  json["detectors"] = diagnosis.detectors;
  put_losses(json, diagnosis.losses);
  json["warnings"] = diagnosis.warnings;
}

void from_json(const Json& json, Finding& finding) {
  finding.pattern = find_pattern(json.at("pattern").get<std::string>()).name;
  finding.span = get_span(json);
  finding.culprits = json.value("culprits", finding.culprits);
  finding.victims = json.value("victims", finding.victims);
}

void from_json(const Json& json, Outcome& outcome) {
  outcome.pattern = find_pattern(json.at("pattern").get<std::string>()).name;
  outcome.status = status_named(json.at("status").get<std::string>());
  outcome.reason = json.value("reason", "");
  if (json.contains("signal") && !json["signal"].empty())
    outcome.signal = json["signal"].front().get<double>();
  if (json.contains("threshold")) outcome.threshold = json["threshold"].get<double>();
}

void from_json(const Json& json, Diagnosis& diagnosis) {
  json.at("findings").get_to(diagnosis.findings);
  diagnosis.detectors = json.value("detectors", diagnosis.detectors);
  diagnosis.clock = json.value("clock", "");
}

}  // namespace patlab::detect
