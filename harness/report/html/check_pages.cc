#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "base/error.h"
#include "base/stored.h"
#include "base/text.h"
#include "detect/pattern.h"
#include "judge/examiner.h"
#include "report/check.h"
#include "report/html/charts.h"
#include "report/html/pictures.h"
#include "report/html/result_pages.h"
#include "report/html/trace_page.h"
#include "report/verdict_totals.h"

namespace patlab::report {
namespace {

namespace fs = std::filesystem;
using loop::CaseResult;
using Rows = std::vector<std::vector<Json>>;

constexpr std::size_t kCheckDetail = 5 * kFullDetail, kLeastDetail = 1000;

std::string page_id(const CaseResult& result) { return result.judged.pattern + "/" + result.judged.label(); }

// Finds each run below the folder, and what only its name and its truth tell.
void locate_runs(loop::CheckResult& check, const fs::path& folder) {
  for (CaseResult& result : check.cases) {
    const std::string name = result.folder.filename(), untagged = result.judged.label() + "-";
    if (name.starts_with(untagged)) result.judged.tag = name.substr(untagged.size());
    result.folder = folder / result.judged.pattern / result.judged.label();
    if (fs::exists(result.folder / "truth.json"))
      result.confirmed = read_json(result.folder / "truth.json").value("confirmed", false);
  }
}

void add_verdicts(Page& page, const loop::CheckResult& check) {
  std::map<std::string, std::vector<Json>> by_pattern;
  for (const CaseResult& result : check.cases) {
    const judge::Case& judged = result.judged;
    auto& row =
        by_pattern.try_emplace(judged.pattern, 1 + judge::kVariants.size(), Json::array()).first->second;
    row.front() = judged.pattern;
    const auto column = std::ranges::find(judge::kVariants, judged.variant) - judge::kVariants.begin();
    const std::string which = judged.tag.empty() ? judged.form : judged.tag, verdict = verdict_of(result);
    row[1 + column].push_back(
        cell(which.empty() ? verdict : fmt::format("{} {}", verdict, which), page_id(result), verdict));
  }
  Rows rows;
  rows.reserve(by_pattern.size());
  for (const auto& [pattern, row] : by_pattern) rows.push_back(row);
  page.table({"Pattern", "Induced", "Control", "Near miss"}, rows);
}

Json matrix_cell(const CaseResult& result, const std::string& detector, const judge::Oracles& oracles) {
  const detect::Outcome* outcome = result.diagnosis ? result.diagnosis->outcome(detector) : nullptr;
  if (outcome == nullptr || outcome->status == detect::Status::kNoData) return "";
  const bool fired = outcome->status == detect::Status::kFired;
  if (outcome->status == detect::Status::kInconclusive) return cell("?", page_id(result));
  const judge::Expected expected = judge::expectation(oracles, result.planted, detector);
  if (expected == judge::Expected::kFinding)
    return fired ? cell("●", page_id(result), "PASS") : cell("○", page_id(result), "FAIL");
  if (!fired) return "·";
  return expected == judge::Expected::kEither ? cell("+", page_id(result), "SKIP")
                                              : cell("✕", page_id(result), "FAIL");
}

void add_matrix(Page& page, const loop::CheckResult& check) {
  const judge::Oracles oracles;
  std::vector<std::string> headings = detect::pattern_names();
  Rows rows;
  for (const CaseResult& result : check.cases) {
    auto& row = rows.emplace_back(
        std::vector<Json>{cell(result.judged.pattern + " " + result.judged.label(), page_id(result))});
    for (const std::string& detector : headings) row.push_back(matrix_cell(result, detector, oracles));
  }
  headings.insert(headings.begin(), "Run");
  page.heading("Every detector on every run");
  page.paragraph(
      "● found, ○ missed, ✕ false alarm, + a declared overlap, · quiet, ? inconclusive, blank no data.");
  page.table(headings, rows);
}

void add_sweep(Page& page, const loop::CheckResult& check, const std::string& pattern) {
  Json curve = Json::array(), limit = Json::array(), fired = Json::array(), quiet = Json::array(),
       harm = Json::array();
  std::map<double, const CaseResult*> points;
  std::string parameter;
  for (const CaseResult& result : check.cases) {
    if (result.judged.pattern != pattern || result.judged.tag.empty() || result.own() == nullptr) continue;
    const auto [name, value] = parse_assignment(result.judged.tag);
    parameter = name;
    points[value] = &result;
  }
  if (points.empty()) return;
  for (const auto& [value, result] : points) {
    const detect::Outcome& own = *result->own();
    const Json point{value, shortened(own.signal.value_or(0))};
    for (Json* series : {&curve, own.status == detect::Status::kFired ? &fired : &quiet})
      series->insert(series->end(), point.begin(), point.end());
    if (result->confirmed) harm.insert(harm.end(), point.begin(), point.end());
    if (own.threshold)
      limit = {points.begin()->first, *own.threshold, points.rbegin()->first, *own.threshold};
  }
  Json picture = blank_picture("sweep-" + pattern, pattern + ": detection against intensity",
                               "The detector should fire wherever the witness sees harm.");
  picture["x"] = value_axis(parameter, points.begin()->first, points.rbegin()->first);
  const Json series{
      series_json("", "grey", "line", curve), series_json("threshold", "black", "dashed", limit),
      series_json("the witness sees harm", "black", "rings", harm),
      series_json("quiet", "blue", "squares", quiet), series_json("fired", "red", "discs", fired)};
  picture["charts"].push_back(
      plot_json(fmt::format("The detector's signal: {}", detect::find_pattern(pattern).signal), series));
  page.picture(std::move(picture));
}

void add_trace(Page& page, const loop::CheckResult& check, const CaseResult& result, std::size_t detail) {
  detect::Settings settings;
  for (const std::string& assignment : check.settings) settings.set(assignment);
  const Run run = read_run(result.folder);
  const Observed observed = observe(run, settings);
  const std::optional<Run> control = find_control(result.folder);
  const std::optional<Observed> twin =
      control ? std::optional(observe_beside(observed, *control, settings)) : std::nullopt;
  if (observed.diagnosis.findings.size() != result.diagnosis->findings.size())
    page.paragraph("These are the findings of today's detectors. The verdict was given on others.");
  add_run_picture(page, run, observed, twin ? &*twin : nullptr, detail);
  add_findings(page, observed.diagnosis);
}

Page case_page(const loop::CheckResult& check, const CaseResult& result, const std::string& reproduce,
               std::size_t detail, const std::string& prefix = {}) {
  Page page(prefix + page_id(result),
            fmt::format("{} {}: {}", result.judged.pattern, result.judged.label(), verdict_of(result)));
  page.paragraph(result.judgement.reason);
  page.preformatted(reproduce);
  if (!is_run_folder(result.folder) || !result.diagnosis) {
    page.paragraph("There is no trace of this case.");
    return page;
  }
  try {
    add_trace(page, check, result, detail);
  } catch (const Error& error) {
    page.paragraph(fmt::format("Its trace cannot be drawn: {}", error.what()));
  }
  page.name_pictures(prefix + result.judged.pattern + "-" + result.judged.label());
  return page;
}

loop::CheckResult read_check(const Json& json, const fs::path& folder) {
  loop::CheckResult check;
  std::map<std::string, std::string> unused;
  add_check_json(check, json, unused);
  for (const CaseResult& result : check.cases) judge::check_subject(result.judged.pattern);
  locate_runs(check, folder);
  return check;
}

std::size_t detail_for(std::size_t cases) {
  return std::clamp(kCheckDetail / cases, kLeastDetail, kFullDetail);
}

}  // namespace

Document check_document(const Json& json, const fs::path& folder) {
  const loop::CheckResult check = read_check(json, folder);
  const bool sweep =
      std::ranges::any_of(check.cases, [](const CaseResult& result) { return !result.judged.tag.empty(); });

  Page page("report", sweep ? "Sweep" : "Check: " + verdict_totals(check));
  page.paragraph(fmt::format("{} of {} cases, with seed {}. {}", check.cases.size(), check.planned,
                             check.seed, check.machine));
  for (const std::string& pattern : detect::pattern_names()) add_sweep(page, check, pattern);
  add_verdicts(page, check);
  if (!sweep) add_matrix(page, check);
  Document document{page};
  for (std::size_t i = 0; i < check.cases.size(); ++i)
    document.push_back(
        case_page(check, check.cases[i], json["cases"][i]["reproduce"], detail_for(check.cases.size())));
  return document;
}

Document comparison_document(const std::vector<fs::path>& files) {
  Document document{Page("report", "Checks side by side")};
  Rows summaries, rows;
  std::vector<std::string> headings{"Case", "Signal"};
  for (const fs::path& file : files) {
    const std::size_t column = headings.size();
    const std::string letter(1, static_cast<char>('A' + summaries.size()));
    headings.push_back(letter);
    read_stored(file, kCheckFormat, [&](const Json& json) {
      const loop::CheckResult check = read_check(json, file.parent_path());
      summaries.push_back({letter, file.parent_path().string(), check.machine, std::to_string(check.seed),
                           verdict_totals(check)});
      for (std::size_t i = 0; i < check.cases.size(); ++i) {
        const CaseResult& result = check.cases[i];
        const Json name = result.judged.pattern + " " + result.judged.label();
        auto row = std::ranges::find(rows, name, [](const auto& cells) { return cells.front(); });
        if (row == rows.end()) {
          row = rows.emplace(row, 2 + files.size(), "not run");
          (*row)[0] = name;
          (*row)[1] = signal_name(result.judged.pattern);
        }
        (*row)[column] = cell(verdict_cell(result), letter + "-" + page_id(result), verdict_of(result));
        document.push_back(case_page(check, result, json["cases"][i]["reproduce"],
                                     detail_for(files.size() * check.cases.size()), letter + "-"));
      }
    });
  }
  const auto agrees = [](const std::vector<Json>& row) {
    const auto verdict = [](const Json& one) { return one.is_object() ? one["tone"] : one; };
    return std::all_of(row.begin() + 2, row.end(),
                       [&](const Json& one) { return verdict(one) == verdict(row[2]); });
  };
  const auto differing = std::stable_partition(rows.begin(), rows.end(), std::not_fn(agrees)) - rows.begin();
  Page& page = document.front();
  page.table({"Check", "Folder", "Machine", "Seed", "Verdicts"}, summaries);
  page.paragraph(differing == 0 ? fmt::format("The verdicts of all {} cases are the same.", rows.size())
                                : fmt::format("The verdicts differ in {} of {} cases, which come first.",
                                              differing, rows.size()));
  page.table(headings, rows);
  return document;
}

}  // namespace patlab::report
