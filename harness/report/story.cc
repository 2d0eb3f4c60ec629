#include "report/story.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/plural.h"
#include "base/text.h"
#include "detect/pattern.h"
#include "report/reason.h"
#include "report/sketch.h"

namespace patlab::report {
namespace {

using Runs = std::vector<loop::CaseResult>;
using judge::Verdict;

constexpr std::size_t kLabel = 10, kColumn = 13;

std::string entry(const Style& style, std::string_view label, const std::string& text) {
  return text.empty() ? "" : style.paragraph(fmt::format("{:<{}}", label, kLabel), text);
}

std::string opening(const Runs& runs, const Style& style) {
  const judge::Case& first = runs.front().judged;
  std::string text =
      style.paint(Style::kStrong, first.pattern + (first.form.empty() ? "" : ", " + first.form)) + '\n';
  if (judge::find_examiner(first.pattern) == nullptr)
    text += style.paragraph("", detect::find_pattern(first.pattern).story);
  text += '\n';
  for (const loop::CaseResult& run : runs) text += entry(style, title_of(run.judged), run.judged.about);
  const std::vector<judge::Planted>& planted = runs.front().planted;
  for (std::size_t i = 1; i < planted.size(); ++i)
    text += entry(style, "With", planted[i].what.pattern + " " + planted[i].what.label());
  const auto assignment = [](std::string* out, const auto& value) {
    *out += fmt::format("{}={}", value.first, value.second);
  };
  return text + entry(style, "Settings", absl::StrJoin(first.parameters, " ", assignment));
}

// A row for each figure, and a column for each run.
class Comparison {
 public:
  Comparison(const Runs& runs, const Style& style) : runs_(runs), style_(style) {}

  void add(std::string_view source, const std::string& name,
           const std::function<std::string(const loop::CaseResult&)>& cell) {
    const std::string_view label = std::exchange(source_, source) == source ? "" : source;
    const std::size_t room = std::min<std::size_t>(44, style_.width - kLabel - 2 * kColumn);
    text_ += style_.paint(Style::kStrong, fitted(label, kLabel)) + fitted(name, room);
    for (const loop::CaseResult& run : runs_) {
      text_ += style_.paint(run.judged.induced() ? Style::kHarm : Style::kHealth,
                            fmt::format("{:>{}}", cell(run), kColumn));
    }
    text_ += '\n';
  }

  const std::string& text() const { return text_; }

 private:
  const Runs& runs_;
  const Style& style_;
  std::string_view source_;
  std::string text_;
};

std::string number_or_dash(std::optional<double> value) { return value ? format_number(*value) : "-"; }

void add_witnesses(Comparison& table, const Runs& runs) {
  std::set<std::string> names;
  for (const loop::CaseResult& run : runs) {
    if (run.planted.empty()) continue;
    for (const auto& [name, value] : run.planted.front().truth.witness) names.insert(name);
  }
  for (const std::string& name : names) {
    table.add("Witness", name, [&](const loop::CaseResult& run) -> std::string {
      if (run.planted.empty() || !run.planted.front().truth.witness.contains(name)) return "-";
      return format_number(run.planted.front().truth.witness.at(name));
    });
  }
}

void add_detector(Comparison& table, const loop::CaseResult& first) {
  if (const judge::Examiner* examiner = judge::find_examiner(first.judged.pattern)) {
    table.add("Analysis", std::string(examiner->signal),
              [](const auto& run) { return number_or_dash(run.examined); });
  } else if (const detect::Outcome* own = first.own()) {
    const std::string signal(detect::find_pattern(first.judged.pattern).signal);
    table.add(
        "Detector",
        own->threshold ? fmt::format("{} (threshold {})", signal, format_number(*own->threshold)) : signal,
        [](const auto& run) { return number_or_dash(run.own() ? run.own()->signal : std::nullopt); });
    table.add("Detector",
              own->reason.find("simulated") == std::string::npos ? "status" : "status, on simulated counters",
              [](const auto& run) { return std::string(run.own() ? name_of(run.own()->status) : "-"); });
  }
}

std::string figures(const Runs& runs, const Style& style) {
  Comparison table(runs, style);
  table.add("", "", [](const auto& run) { return absl::AsciiStrToUpper(title_of(run.judged)); });
  for (const auto& [name, value] : runs.front().judged.parameters) {
    if (runs.back().judged.parameters.at(name) == value) continue;
    table.add("Setting", name,
              [&key = name](const auto& run) { return fmt::format("{}", run.judged.parameters.at(key)); });
  }
  add_witnesses(table, runs);
  add_detector(table, runs.front());
  table.add("Verdict", "", [](const auto& run) { return std::string(name_of(run.judgement.verdict)); });
  return table.text();
}

std::string finding(const detect::Finding& found, const Style& style) {
  std::string text =
      entry(style, "Finding", found.summary) + entry(style, "Culprit", describe(found.culprits));
  if (!found.victims.empty()) text += entry(style, "Victim", describe(found.victims));
  // Templates and lambdas have names that fill lines and say nothing.
  if (found.function.size() + kLabel <= style.width) text += entry(style, "Function", found.function);
  if (found.lost > 0) text += entry(style, "Cost", format_duration(found.lost) + " lost");
  return text + entry(style, "Fix", found.advice);
}

std::string findings(const Runs& runs, const Style& style) {
  std::string text;
  for (const loop::CaseResult& run : runs) {
    if (!run.diagnosis) continue;
    const bool first = &run == &runs.front();
    if (first && run.diagnosis->findings.empty() && !run.examined) text += entry(style, "Finding", "None.");
    std::string others;
    for (const detect::Finding& found : run.diagnosis->findings) {
      if (first && found.pattern == run.judged.pattern) {
        text += finding(found, style);
      } else {
        others += entry(style, first ? "Also" : title_of(run.judged), found.pattern + ": " + found.summary);
      }
    }
    text += others;
  }
  return text;
}

// Whatever keeps a run from being taken at face value.
std::string caveats(const loop::CaseResult& run, const Style& style) {
  std::string text;
  const std::string verdict(name_of(run.judgement.verdict));
  if (!run.is(Verdict::kPass) || run.examined)
    text +=
        reason_text(fitted(verdict, kLabel), title_of(run.judged) + ": " + run.judgement.reason, style.width);
  const auto note = [&](const std::string& words) {
    text += entry(style, "Note", title_of(run.judged) + ": " + words);
  };
  if (run.retakes > 0) note(counted(run.retakes, "retake") + ", because the host was busy.");
  if (run.disturbed) note("the host stayed busy, so this take was disturbed.");
  if (!run.diagnosis) return text;
  if (run.diagnosis->losses.gaps > 0)
    note(fmt::format("the tracers lost events, in {} gaps.", run.diagnosis->losses.gaps));
  for (const std::string& warning : run.diagnosis->warnings) note(warning);
  return text;
}

}  // namespace

std::string title_of(const judge::Case& what) {
  return what.induced() ? "Induced" : what.variant == "control" ? "Control" : "Near miss";
}

std::string story_text(const Runs& runs, const Json& picture, const Style& style) {
  std::vector<std::string> parts{opening(runs, style), figures(runs, style), sketch_text(picture, style),
                                 findings(runs, style), ""};
  for (const loop::CaseResult& run : runs) parts.back() += caveats(run, style);
  std::erase(parts, "");
  return absl::StrJoin(parts, "\n");
}

}  // namespace patlab::report
