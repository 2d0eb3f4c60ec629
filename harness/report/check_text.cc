#include <fmt/core.h>

#include <algorithm>

#include "base/plural.h"
#include "base/table.h"
#include "base/text.h"
#include "report/check.h"
#include "report/reason.h"
#include "report/verdict_totals.h"

namespace patlab::report {
namespace {

using judge::Verdict;

// A row for each form of each pattern, with its variants side by side.
std::string verdict_table(const loop::CheckResult& check) {
  std::vector<std::vector<std::string>> rows;
  for (const loop::CaseResult& result : check.cases) {
    const judge::Case& judged = result.judged;
    const std::string name =
        judged.form.empty() ? judged.pattern : fmt::format("{} ({})", judged.pattern, judged.form);
    auto row = std::ranges::find_if(rows, [&](const auto& cells) { return cells[0] == name; });
    if (row == rows.end()) {
      row = rows.insert(row, {name, "", "", "", signal_name(judged.pattern)});
    }
    (*row)[1 + (std::ranges::find(judge::kVariants, judged.variant) - judge::kVariants.begin())] =
        verdict_cell(result);
    const detect::Outcome* own = result.own();
    if (own != nullptr && own->reason.find("simulated") != std::string::npos && !row->back().ends_with(')')) {
      row->back() += " (simulated)";
    }
  }
  Table table({"PATTERN", "INDUCED", "CONTROL", "NEAR MISS", "SIGNAL"});
  for (auto& row : rows) table.add(std::move(row));
  return table.text();
}

std::string trouble_text(const loop::CaseResult& result, const Reproducer& reproduce) {
  std::string text = fmt::format("\n{} {} {}\n", name_of(result.judgement.verdict), result.judged.pattern,
                                 result.judged.label());
  text += reason_text("   ", result.judgement.reason);
  if (result.is(Verdict::kSkip)) return text;
  if (!result.folder.empty()) text += fmt::format("   Kept in:    {}\n", printable(result.folder.string()));
  return text + fmt::format("   Reproduce:  {}\n", printable(reproduce(result)));
}

}  // namespace

std::string verdict_of(const loop::CaseResult& result) {
  const bool harmless = !result.judged.tag.empty() && result.diagnosis && !result.confirmed;
  return std::string(harmless ? "no harm" : name_of(result.judgement.verdict));
}

std::string verdict_cell(const loop::CaseResult& result) {
  std::string cell(name_of(result.judgement.verdict));
  if (result.disturbed) cell += '*';
  if (const detect::Outcome* own = result.own())
    cell += " " + (own->signal ? format_number(*own->signal) : "none");
  if (result.examined) cell += " " + format_number(*result.examined);
  return cell;
}

std::string signal_name(const std::string& subject) {
  const judge::Examiner* examiner = judge::find_examiner(subject);
  return std::string(examiner != nullptr ? examiner->signal : detect::find_pattern(subject).signal);
}

std::string minutes_and_seconds(Nanos duration) {
  const Nanos seconds = (duration + kSecond / 2) / kSecond;
  return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

std::string check_text(const loop::CheckResult& check, const judge::Oracles& oracles,
                       const Reproducer& reproduce) {
  std::string text = matrix_text(check, oracles) + '\n' + verdict_table(check);
  if (std::ranges::any_of(check.cases, &loop::CaseResult::disturbed)) {
    text += "* The host stayed busy, so this take was disturbed.\n";
  }
  for (const loop::CaseResult& result : check.cases) {
    if (!result.is(Verdict::kPass)) text += trouble_text(result, reproduce);
  }
  text += fmt::format("\n{} in {}, with {}. Seed {}.\n", verdict_totals(check),
                      minutes_and_seconds(check.elapsed), counted(check.retakes(), "retake"), check.seed);
  if (!check.machine.empty()) text += printable(check.machine) + ".\n";
  if (check.folder.empty()) return text;
  return text + fmt::format("Runs, check.json and junit.xml are in {}\n", printable(check.folder.string()));
}

}  // namespace patlab::report
