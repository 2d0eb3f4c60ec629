#include "judge/spec_contestant.h"

#include <algorithm>

#include "base/error.h"
#include "detect/pattern.h"
#include "logic/check.h"
#include "logic/declarations.h"

namespace patlab::judge {
namespace {

void add_new(std::vector<Party>& all, const std::vector<Party>& more) {
  for (const Party& party : more) {
    if (std::ranges::find(all, party) == all.end()) all.push_back(party);
  }
}

void add_finding(const logic::Spec& spec, const logic::Violation& violation,
                 std::vector<detect::Finding>& findings) {
  const std::vector<Party> culprits = logic::parties_of(spec.declared.culprits, violation);
  auto finding = std::ranges::find_if(findings, [&](const detect::Finding& earlier) {
    return culprits.empty() ? earlier.culprits.empty()
                            : std::ranges::find_first_of(culprits, earlier.culprits) != culprits.end();
  });
  if (finding == findings.end()) {
    finding = findings.insert(finding, {.pattern = spec.declared.pattern,
                                        .span = violation.span,
                                        .summary = violation.message,
                                        .episodes = 0});
  }
  finding->span = hull(*finding->span, violation.span);
  ++finding->episodes;
  add_new(finding->culprits, culprits);
  add_new(finding->victims, logic::parties_of(spec.declared.victims, violation));
}

}  // namespace

detect::Diagnosis diagnose_by(const logic::Spec& spec, const trace::Trace& trace) {
  const std::string& pattern = spec.declared.pattern;
  detect::Diagnosis diagnosis;
  // With no events no clock ticks, which would pass for quiet.
  if (trace.sources().empty()) {
    diagnosis.detectors = {{pattern, detect::Status::kNoData, "counter totals have no events"}};
    return diagnosis;
  }
  // Streams that are found when no trigger fires have nothing to show for it.
  const bool reports_findings = spec.declared.found_when_satisfied == spec.program->negated;
  logic::Options options;
  if (reports_findings)
    options.on_violation = [&](const logic::Violation& violation) {
      add_finding(spec, violation, diagnosis.findings);
    };
  const logic::Outcome outcome = logic::check_trace(spec, trace, options);
  if (!reports_findings && outcome.verdict == logic::Verdict::kSatisfied)
    diagnosis.findings.push_back({.pattern = pattern, .span = outcome.span, .summary = "no trigger fired"});

  detect::Status status = diagnosis.findings.empty() ? detect::Status::kQuiet : detect::Status::kFired;
  if (outcome.verdict == logic::Verdict::kInconclusive)
    status = outcome.unrecorded.empty() ? detect::Status::kInconclusive : detect::Status::kNoData;
  diagnosis.detectors = {{pattern, status, outcome.reason}};
  diagnosis.clock = outcome.clock;
  diagnosis.span = outcome.span;
  diagnosis.warnings = outcome.warnings;
  return diagnosis;
}

Contestant specification(const std::string& name, const std::vector<std::string>& settings) {
  const logic::Spec spec = logic::read_spec(name, settings);
  if (spec.declared.pattern.empty())
    fail("{}: to be scored, a specification needs a line '//! pattern: NAME'", name);
  try {
    detect::find_pattern(spec.declared.pattern);
  } catch (const Error& error) {
    spec.reject(spec.declared.pattern_place, error.what());
  }
  // A specification's values stay on one thread, so each run reads its own.
  return {name, {spec.declared.pattern}, [=](const trace::Trace& trace, const std::filesystem::path&) {
            return diagnose_by(logic::read_spec(name, settings), trace);
          }};
}

}  // namespace patlab::judge
