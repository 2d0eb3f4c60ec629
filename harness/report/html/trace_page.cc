#include "report/html/trace_page.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/adapt_log.h"
#include "base/text.h"
#include "detect/pattern.h"
#include "judge/examiner.h"
#include "report/findings.h"
#include "report/html/analysis_pictures.h"
#include "report/html/pictures.h"
#include "report/html/result_pages.h"

namespace patlab::report {
namespace {

constexpr std::size_t kMostFindings = 100, kMostAdapted = 3;

void add_if_drawn(Page& page, Json picture) {
  if (!picture.is_null()) page.picture(std::move(picture));
}

std::vector<std::string> patterns_found(const Observed& observed, const Run* run) {
  std::vector<std::string> patterns;
  for (const detect::Finding& finding : observed.diagnosis.findings) {
    const bool drawn = run != nullptr && run->planted.what.pattern == finding.pattern;
    if (!drawn && std::ranges::count(patterns, finding.pattern) == 0) patterns.push_back(finding.pattern);
  }
  return patterns;
}

void add_witness(Page& page, const Observed& observed, const Observed* twin) {
  std::vector<std::string> headings{"Witness", observed.label};
  const bool paired = twin != nullptr && twin->planted;
  if (paired) headings.push_back(twin->label);
  std::vector<std::vector<Json>> rows;
  for (const auto& [name, value] : observed.planted->truth.witness) {
    auto& row = rows.emplace_back(std::vector<Json>{name, format_number(value)});
    if (paired && twin->planted->truth.witness.contains(name))
      row.emplace_back(format_number(twin->planted->truth.witness.at(name)));
  }
  page.heading("What the workload saw, without the tracer");
  page.table(headings, rows);
}

void add_detectors(Page& page, const detect::Diagnosis& diagnosis) {
  const auto number = [](const std::optional<double>& value) { return value ? format_number(*value) : ""; };
  std::vector<std::vector<Json>> rows;
  rows.reserve(diagnosis.detectors.size());
  for (const detect::Outcome& outcome : diagnosis.detectors) {
    const std::string_view status = name_of(outcome.status);
    rows.push_back({outcome.pattern, cell(status, "", status), detect::find_pattern(outcome.pattern).signal,
                    number(outcome.signal), number(outcome.threshold), outcome.reason});
  }
  page.heading("Detectors");
  page.table({"Pattern", "Status", "Signal", "Worst", "Threshold", "Note"}, rows);
}

}  // namespace

void add_findings(Page& page, detect::Diagnosis diagnosis) {
  page.heading("Findings");
  if (diagnosis.findings.size() > kMostFindings) {
    page.paragraph(fmt::format("The first {} of {}. `patlab detect` lists them all.", kMostFindings,
                               diagnosis.findings.size()));
    diagnosis.findings.resize(kMostFindings);
  }
  page.preformatted(diagnosis_text(diagnosis));
}

void add_run_picture(Page& page, const Run& run, const Observed& observed, const Observed* twin,
                     std::size_t detail) {
  const auto& [what, truth] = run.planted;
  if (judge::find_examiner(what.pattern) == nullptr)
    return add_if_drawn(page, pattern_picture(what.pattern, observed, twin, detail));
  const trace::Trace trace = trace::Trace::open({run.trace});
  if (what.pattern == "blame") page.picture(blame_picture(trace));
  if (what.pattern == "locks") page.picture(locks_picture(trace));
  for (const std::filesystem::path& entry : std::filesystem::directory_iterator(run.trace)) {
    if (const auto log = analysis::find_adapt_log(entry)) add_adaptation(page, *log, kMostAdapted);
  }
  if (what.pattern == "critical-path")
    page.picture(critical_path_picture(trace, truth.details.at("leader"), truth.span, detail));
}

Page trace_page(const std::string& title, const Run* run, const Observed& observed, const Observed* twin,
                const std::vector<Json>& analyses) {
  Page page("report", title);
  for (const Json& picture : analyses) page.picture(picture);
  if (run != nullptr) add_run_picture(page, *run, observed, twin, kFullDetail);
  const std::vector<std::string> patterns = patterns_found(observed, run);
  const auto add_patterns = [&] {
    for (const std::string& pattern : patterns)
      add_if_drawn(page, pattern_picture(pattern, observed, twin, kFullDetail / patterns.size()));
  };
  if (run == nullptr) add_patterns();
  add_findings(page, observed.diagnosis);
  if (run != nullptr) {
    add_witness(page, observed, twin);
    add_patterns();
  }
  for (const analysis::Survey& host : observed.hosts)
    add_if_drawn(page, overview_picture(observed, host, 2 * kFullDetail / observed.hosts.size()));
  add_detectors(page, observed.diagnosis);
  return page;
}

}  // namespace patlab::report
