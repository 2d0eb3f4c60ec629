#include "report/violations.h"

#include <fmt/core.h>

#include "base/span_json.h"
#include "base/text.h"
#include "logic/declarations.h"

namespace patlab::report {
namespace {

using logic::Binding;
using logic::Value;

std::string bindings_text(const std::vector<Binding>& bindings) {
  std::string text;
  for (const auto& [name, value] : bindings) {
    const char* quote = value.kind() == Value::Kind::kText ? "\"" : "";
    text += fmt::format("{}{} = {}{}{}", text.empty() ? "" : ", ", name, quote, value.to_string(), quote);
  }
  return printable(text);
}

Json bindings_json(const std::vector<Binding>& bindings) {
  Json json = Json::object();
  for (const auto& [name, value] : bindings) {
    switch (value.kind()) {
      case Value::Kind::kBool: json[name] = value.as_integer() != 0; break;
      case Value::Kind::kFloat: json[name] = value.as_real(); break;
      case Value::Kind::kInteger:
        json[name] = value.as_integer();
        if (value.style() == Value::Style::kHex) json[name] = static_cast<std::uint64_t>(value.as_integer());
        break;
      default: json[name] = value.to_string();
    }
  }
  return json;
}

Json violation_json(const logic::Spec& spec, const logic::Violation& violation) {
  Json events = Json::array();
  for (const logic::ProofEvent& event : violation.events)
    events.push_back(
        {{"time_ns", event.time}, {"name", event.name}, {"fields", bindings_json(event.fields)}});
  return {{"at_ns", violation.span.end},
          {"message", violation.message},
          {"begin_ns", violation.span.begin},
          {"times", violation.times},
          {"bindings", bindings_json(violation.bindings)},
          {"events", events},
          {"culprits", logic::parties_of(spec.declared.culprits, violation)},
          {"victims", logic::parties_of(spec.declared.victims, violation)}};
}

}  // namespace

std::string violation_text(const logic::Violation& violation, bool match) {
  std::string text = fmt::format("{}  {}: {}\n", format_timestamp(violation.span.end),
                                 match ? "match" : "violation", printable(violation.message));
  if (violation.times > 1) text += fmt::format("    {} times; this is the first\n", violation.times);
  if (!violation.bindings.empty()) text += fmt::format("    with {}\n", bindings_text(violation.bindings));
  for (const logic::ProofEvent& event : violation.events) {
    text += fmt::format("    {}  {}{}{}\n", format_timestamp(event.time), printable(event.name),
                        event.fields.empty() ? "" : ": ", bindings_text(event.fields));
  }
  return text;
}

std::string verdict_text(const logic::Outcome& outcome, std::int64_t shown) {
  std::string text(name_of(outcome.verdict));
  if (!outcome.reason.empty()) text += ": " + printable(outcome.reason);
  if (outcome.matches && outcome.verdict == logic::Verdict::kViolated) text += ": no match";
  if (outcome.reported == 0) return text + '\n';
  const char* plural = outcome.reported == 1 ? "" : outcome.matches ? "es" : "s";
  text += fmt::format(": {} {}{}", outcome.reported, outcome.matches ? "match" : "violation", plural);
  if (shown < outcome.reported) text += fmt::format(", of which {} shown; --limit shows more", shown);
  return text + '\n';
}

Json outcome_json(const logic::Spec& spec, const logic::Outcome& outcome,
                  const std::vector<logic::Violation>& violations) {
  Json json = {{"verdict", name_of(outcome.verdict)}, {"violations", Json::array()}};
  Json& list = json[outcome.matches ? "matches" : "violations"] = Json::array();
  for (const logic::Violation& violation : violations) list.push_back(violation_json(spec, violation));
  if (outcome.matches && outcome.verdict == logic::Verdict::kViolated) {
    const Span whole = outcome.span.value_or(Span());
    json["violations"].push_back(violation_json(spec, {.span = whole, .message = "no match"}));
  }
  json["count"] = outcome.reported;
  if (!outcome.reason.empty()) json["reason"] = outcome.reason;
  if (!spec.declared.pattern.empty()) json["pattern"] = spec.declared.pattern;
  json["clock"] = outcome.clock;
  put_span(json, outcome.span);
  json["warnings"] = outcome.warnings;
  return json;
}

}  // namespace patlab::report
