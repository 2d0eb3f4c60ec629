#include "report/findings.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "detect/diagnosis_json.h"
#include "report/losses.h"

namespace patlab::report {
namespace {

using detect::Status;

std::string when(Span span, const detect::Diagnosis& diagnosis) {
  const Nanos offset = span.begin - diagnosis.span.value_or(Span{}).begin;
  const std::string start =
      fmt::format("{:.3f} s into the trace ({})", to_seconds(offset), format_timestamp(span.begin));
  return span.length() == 0 ? start : fmt::format("{}, for {}", start, format_duration(span.length()));
}

std::string evidence_text(const detect::Finding& finding) {
  return absl::StrJoin(finding.evidence, ", ", [](std::string* text, const detect::Evidence& item) {
    *text += fmt::format("{} {}", item.name, format_number(item.value));
    if (item.threshold) *text += fmt::format(" (threshold {})", format_number(*item.threshold));
  });
}

std::string finding_text(int number, const detect::Finding& finding, const detect::Diagnosis& diagnosis) {
  std::string text = fmt::format("{}. {}", number, finding.pattern);
  if (finding.lost > 0) text += fmt::format(": {} lost", format_duration(finding.lost));
  if (!finding.caused_by.empty()) text += fmt::format(", a symptom of {}", finding.caused_by);
  text += '\n' + wrapped("   ", finding.summary);
  const auto line = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) text += wrapped(fmt::format("   {:<10}", label), value);
  };
  line("Host", finding.host);
  line("Culprit", describe(finding.culprits));
  if (!finding.victims.empty()) line("Victim", describe(finding.victims));
  if (finding.span) {
    const std::string episodes =
        finding.episodes > 1 ? fmt::format(", in {} episodes", finding.episodes) : "";
    line("When", when(*finding.span, diagnosis) + episodes);
  }
  line("Function", finding.function);
  line("Evidence", evidence_text(finding));
  line("Try", finding.caused_by.empty() ? finding.advice : fmt::format("Fix {} first.", finding.caused_by));
  return text + '\n';
}

std::string detectors_text(const detect::Diagnosis& diagnosis) {
  std::map<Status, int> counts;
  std::map<std::pair<Status, std::string>, std::vector<std::string>> by_reason;
  for (const detect::Outcome& outcome : diagnosis.detectors) {
    ++counts[outcome.status];
    if (!outcome.reason.empty()) by_reason[{outcome.status, outcome.reason}].push_back(outcome.pattern);
  }
  const auto count_text = [](std::string* text, const auto& count) {
    *text += fmt::format("{} {}", count.second, name_of(count.first));
  };
  std::string text = fmt::format("Detectors: {}.\n", absl::StrJoin(counts, ", ", count_text));
  for (const auto& [key, patterns] : by_reason) {
    text += wrapped(fmt::format("   {:<14}", name_of(key.first)),
                    absl::StrJoin(patterns, ", ") + ": " + key.second);
  }
  return text;
}

std::string side_text(const detect::Change::Side& side) {
  const std::string status(name_of(side.outcome.status));
  return side.lost > 0 ? fmt::format("{}, {} lost", status, format_duration(side.lost)) : status;
}

}  // namespace

std::string diagnosis_text(const detect::Diagnosis& diagnosis) {
  std::string text = diagnosis.findings.empty() ? "No findings.\n" : "";
  int number = 0;
  for (const detect::Finding& finding : diagnosis.findings)
    text += finding_text(++number, finding, diagnosis);
  text += detectors_text(diagnosis);
  if (const detect::Losses& losses = diagnosis.losses; losses.gaps > 0) {
    text += wrapped("Lost: ",
                    fmt::format("{}, from {}.", lost_events_text(losses), when(losses.span, diagnosis)));
  }
  for (const std::string& warning : diagnosis.warnings) text += wrapped("Warning: ", warning);
  return text;
}

std::string comparison_text(const std::vector<detect::Change>& changes) {
  if (changes.empty()) return "No findings in either trace.\n";
  Table table({"PATTERN", "CHANGE", "BEFORE", "AFTER", "SIGNAL"});
  std::string doubts;
  for (const detect::Change& change : changes) {
    const std::string& pattern = change.before.outcome.pattern;
    const auto value = [](const detect::Change::Side& side) {
      return side.outcome.signal ? format_number(*side.outcome.signal) : "-";
    };
    table.add({pattern, std::string(name_of(change.kind)), side_text(change.before), side_text(change.after),
               fmt::format("{} {} -> {}", detect::find_pattern(pattern).signal, value(change.before),
                           value(change.after))});
    if (change.kind != detect::Change::Kind::kUnknown) continue;
    const bool later = change.before.outcome.status == Status::kFired;
    doubts += wrapped(pattern + ": ", fmt::format("in the {} trace, {}", later ? "later" : "earlier",
                                                  (later ? change.after : change.before).outcome.reason));
  }
  return table.text() + doubts;
}

Json comparison_json(const std::vector<detect::Change>& changes) {
  const auto side_json = [](const detect::Change::Side& side) {
    Json json = side.outcome;
    json.erase("pattern");
    json["lost_ns"] = side.lost;
    return json;
  };
  Json list = Json::array();
  for (const detect::Change& change : changes) {
    Json& json = list.emplace_back();
    json["pattern"] = change.before.outcome.pattern;
    json["change"] = name_of(change.kind);
    json["before"] = side_json(change.before);
    json["after"] = side_json(change.after);
  }
  return list;
}

}  // namespace patlab::report
