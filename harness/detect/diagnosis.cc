#include "detect/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/names.h"
#include "detect/causes.h"
#include "detect/detector.h"
#include "detect/hot_functions.h"

namespace patlab::detect {
namespace {

constexpr std::array kStatusNames{"fired", "quiet", "inconclusive", "no-data"};

struct Running {
  const Pattern* pattern;
  std::unique_ptr<Detector> detector;
  model::Coverage coverage;
  Losses losses;
};

std::vector<Running> start(model::Model& model, const Settings& settings,
                           const std::vector<std::string>& only) {
  for (const std::string& name : only) find_pattern(name);
  std::vector<Running> all;
  for (const Pattern& pattern : patterns()) {
    if (!only.empty() && std::ranges::find(only, pattern.name) == only.end()) continue;
    Running& running = all.emplace_back(Running{&pattern, pattern.make(model, settings.limits(pattern))});
    running.coverage = running.detector->coverage();
  }
  return all;
}

Outcome conclude(const Running& running) {
  const Detector::Observations& seen = running.detector->observations();
  const std::string name(running.pattern->name);
  if (!running.coverage.available()) return {name, Status::kNoData, running.coverage.missing};
  const auto signal = running.pattern->low_is_bad ? seen.lowest : seen.highest;
  if (!seen.findings.empty()) return {name, Status::kFired, seen.note, signal};
  if (running.losses.gaps > 0) {
    const Span span = running.losses.span;
    return {name, Status::kInconclusive,
            fmt::format("events were lost between {} and {}", format_timestamp(span.begin),
                        format_timestamp(span.end)),
            signal};
  }
  if (!seen.doubt.empty()) return {name, Status::kInconclusive, seen.doubt, signal};
  return {name, Status::kQuiet, seen.note, signal};
}

Diagnosis diagnose_host(const trace::Trace& trace, const Settings& settings,
                        const std::vector<std::string>& only, const Listener& listener) {
  Diagnosis diagnosis{.clock = std::string(trace.clock())};
  model::Model model(trace);
  std::vector<Running> all = start(model, settings, only);
  if (listener) listener(model);
  model.losses.connect([&](const trace::Loss& loss) {
    diagnosis.losses.add(loss);
    for (Running& running : all) {
      if (running.coverage.affected_by(loss)) running.losses.add(loss);
    }
  });
  trace::ReadSummary summary = model.run();
  diagnosis.span = summary.span;
  diagnosis.warnings = std::move(summary.warnings);

  for (const Running& running : all) {
    if (running.coverage.available()) running.detector->finish();
    diagnosis.detectors.push_back(conclude(running));
    if (const auto& thresholds = running.pattern->thresholds; !thresholds.empty()) {
      diagnosis.detectors.back().threshold = settings.limits(*running.pattern)[thresholds.front().name];
    }
    if (diagnosis.detectors.back().status != Status::kFired) continue;
    for (Finding& finding : running.detector->observations().findings) {
      finding.pattern = running.pattern->name;
      if (finding.advice.empty()) finding.advice = running.pattern->advice;
      diagnosis.findings.push_back(std::move(finding));
    }
  }
  rank_and_link(diagnosis.findings);
  name_hot_functions(trace, diagnosis);
  return diagnosis;
}

// A detector is quiet only if it is on every host.
void add_outcome(Outcome& all, const Outcome& more) {
  if (all.status == Status::kFired || all.status == more.status) return;
  const bool partly_blind = more.status != Status::kFired;
  if (!partly_blind || more.status != Status::kQuiet) all = more;
  if (partly_blind) all.status = Status::kInconclusive;
}

void add_host(Diagnosis& all, Diagnosis one, const std::string& host) {
  if (one.span) all.span = hull(all.span.value_or(*one.span), *one.span);
  for (Finding& finding : one.findings) {
    finding.host = host;
    all.findings.push_back(std::move(finding));
  }
  for (std::size_t i = 0; i < one.detectors.size(); ++i) {
    Outcome& outcome = one.detectors[i];
    if (!outcome.reason.empty()) outcome.reason += " on " + host;
    if (i == all.detectors.size()) all.detectors.push_back(outcome);
    add_outcome(all.detectors[i], outcome);
  }
  all.losses.add(one.losses);
  all.warnings.insert(all.warnings.end(), one.warnings.begin(), one.warnings.end());
}

}  // namespace

std::string_view name_of(Status status) { return kStatusNames[static_cast<int>(status)]; }

Status status_named(std::string_view name) { return enum_named<Status>(kStatusNames, name, "status"); }

std::vector<Finding> Diagnosis::findings_of(std::string_view pattern) const {
  std::vector<Finding> found;
  for (const Finding& finding : findings) {
    if (finding.pattern == pattern) found.push_back(finding);
  }
  return found;
}

const Outcome* Diagnosis::outcome(std::string_view pattern) const {
  const auto found = std::ranges::find(detectors, pattern, &Outcome::pattern);
  return found == detectors.end() ? nullptr : &*found;
}

Diagnosis diagnose(const trace::Trace& trace, const Settings& settings, const std::vector<std::string>& only,
                   const Listener& listener) {
  const std::vector<trace::Trace> hosts = trace.split_by_host();
  if (hosts.size() == 1) return diagnose_host(trace, settings, only, listener);
  Diagnosis all{.clock = std::string(trace.clock())};
  for (const trace::Trace& host : hosts) {
    const auto named = std::ranges::max(host.sources(), {}, &trace::Source::host);
    add_host(all, diagnose_host(host, settings, only, listener), named.host);
  }
  rank_and_link(all.findings);
  return all;
}

void keep_findings_about(Diagnosis& diagnosis, const std::function<bool(const Party&)>& wanted) {
  std::erase_if(diagnosis.findings, [&](const Finding& finding) {
    return std::ranges::none_of(finding.culprits, wanted) && std::ranges::none_of(finding.victims, wanted);
  });
  for (Outcome& outcome : diagnosis.detectors) {
    if (outcome.status == Status::kFired &&
        std::ranges::count(diagnosis.findings, outcome.pattern, &Finding::pattern) == 0) {
      outcome.reason = "only for threads that were not asked for";
    }
  }
}

std::vector<model::Probe> probes_for(const std::vector<std::string>& only) {
  const trace::Trace nothing = trace::text_trace("");
  model::Model model(nothing);
  model::Coverage needed;
  for (const Running& running : start(model, {}, only)) needed = std::move(needed) & running.coverage;
  return needed.probes;
}

}  // namespace patlab::detect
