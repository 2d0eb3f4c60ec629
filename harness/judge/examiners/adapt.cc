#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analysis/adapt_summary.h"
#include "base/error.h"
#include "detect/diagnosis.h"
#include "judge/examiner.h"

namespace patlab::judge {
namespace {

namespace fs = std::filesystem;
using analysis::AdaptSummary;
using Names = std::vector<std::string>;

constexpr int kPeriodsToSwitchOn = 8;    // From when the call has become twice as long.
constexpr int kPeriodsToSwitchOff = 12;  // From the recovery.
// Its share of the bytes of tracing throughout, over the change's share of the run: a tenth for a change of
// 5%.
constexpr double kMostExcess = 2;

// The inducer's name for it: without its namespaces or its module.
std::string bare(const std::string& name) {
  const std::string function = name.substr(name.rfind(':') + 1);
  return function.substr(0, function.find(' '));
}

bool is_planted(const analysis::Series& series, const Names& path) {
  return std::ranges::equal(Names{bare(series.parent), bare(series.child)}, std::span(path).last(2));
}

// The changed call, one of its callers, or what it calls.
bool is_on_path(const analysis::Series& series, const Names& path) {
  return std::ranges::count(path, bare(series.child)) > 0 || bare(series.parent) == path.back();
}

Examination examine_switches(const AdaptSummary& summary, const Truth& truth) {
  const Names path = truth.details.at("path");
  const Span cause = truth.span.value_or(Span{});
  const analysis::Profile& profile = summary.head.profile;
  const auto right = std::ranges::find_if(summary.episodes, [&](const AdaptSummary::Episode& episode) {
    return is_planted(profile.series[episode.series], path) && episode.on > cause.begin;
  });
  if (right == summary.episodes.end()) return {{"missed: tracing never went on for " + path.back()}};
  Faults faults;
  const double delay = ratio(right->on - truth.details.at("doubled_ns").get<Nanos>(), profile.period);
  if (delay > kPeriodsToSwitchOn) faults.push_back(fmt::format("tracing went on {:.1f} periods late", delay));
  for (const AdaptSummary::Episode& episode : summary.episodes) {
    const analysis::Series& series = profile.series[episode.series];
    // Once tracing is on, it slows other calls too.
    const bool first = episode.on == summary.episodes.front().on;
    if (episode.on <= cause.begin || (first && !is_on_path(series, path)))
      faults.push_back("false alarm: tracing went on for " + bare(series.child));
    if (!episode.off || *episode.off > cause.end + kPeriodsToSwitchOff * profile.period)
      faults.push_back(fmt::format("{} was traced long after the recovery", bare(series.child)));
  }
  return {faults, fmt::format("on for {} after {:.1f} periods, and off again", path.back(), delay)};
}

// Silence counts only if the call was followed.
Examination examine_silence(const AdaptSummary& summary, const Names& path) {
  const std::vector<analysis::Series>& all = summary.head.profile.series;
  Faults faults;
  for (const AdaptSummary::Episode& episode : summary.episodes)
    faults.push_back("false alarm: tracing went on for " + bare(all[episode.series].child));
  const auto own =
      std::ranges::find_if(all, [&](const analysis::Series& one) { return is_planted(one, path); });
  if (own == all.end() || summary.periods == 0 || 2 * summary.readings[own - all.begin()] < summary.periods)
    faults.push_back("adapt did not follow " + path.back());
  return {faults, fmt::format("nothing went on in {} periods", summary.periods)};
}

// The capture has to hold the moments before the change, its related events, and enough for the finding.
Faults capture_faults(const fs::path& run, const AdaptSummary& summary, const Truth& truth) {
  const Span cause = truth.span.value_or(Span{});
  const auto capture = std::ranges::find_if(
      summary.captures, [&](const analysis::AdaptCapture& one) { return overlap(one.span, cause) > 0; });
  if (capture == summary.captures.end()) return {"nothing was captured during the change"};
  Faults faults;
  for (const std::string& event : capture->left_out) faults.push_back("not traced: " + event);
  if (trace::Trace::open({run / capture->folder / "before"}).first_time().value_or(cause.end) > cause.begin)
    faults.emplace_back("the ring does not reach back to the change's beginning");
  if (!truth.details.contains("finding")) return faults;
  const std::string pattern = truth.details["finding"];
  const detect::Diagnosis diagnosis =
      detect::diagnose(trace::Trace::open({run / capture->folder / "during"}));
  const std::vector<detect::Finding> findings = diagnosis.findings_of(pattern);
  if (findings.empty()) faults.push_back("the capture does not show " + pattern);
  if (findings.size() < diagnosis.findings.size()) faults.emplace_back("the capture shows another pattern");
  if (findings.empty()) return faults;
  // A capture begins after the change has.
  Truth captured = truth;
  captured.span = {std::max(cause.begin, capture->span.begin), cause.end};
  const Assessment assessment = assess(findings, captured, std::nullopt, summary.span);
  for (const Faults* aspect : {&assessment.culprit, &assessment.victim, &assessment.place})
    faults.insert(faults.end(), aspect->begin(), aspect->end());
  return faults;
}

Examination examine_adapt(const Planted& planted, const trace::Trace& trace) {
  const auto perf = std::ranges::find(trace.sources(), trace::Tracer::kPerf, &trace::Source::tracer);
  if (perf == trace.sources().end()) fail("the trace is no recording of patlab's");
  const fs::path recording = perf->path.parent_path();
  const fs::path run = recording / analysis::kAdaptiveFolder;
  const AdaptSummary summary = AdaptSummary::read(run / analysis::kAdaptLogName);
  const Truth& truth = planted.truth;
  if (truth.details.at("path").size() < 2) fail("the truth names no parent and child");
  Examination result = planted.what.induced() ? examine_switches(summary, truth)
                                              : examine_silence(summary, truth.details.at("path"));
  const std::uintmax_t adaptive = analysis::bytes_written(run);
  const double saving = ratio(analysis::bytes_written(recording) - adaptive, adaptive);
  result.signal = saving;
  result.seen += fmt::format("; {:.1f} times fewer bytes", saving);
  if (!planted.what.induced()) return result;
  std::ranges::copy(capture_faults(run, summary, truth), std::back_inserter(result.faults));
  if (saving * kMostExcess * truth.witness.at("fault_share") < 1)
    result.faults.push_back(
        fmt::format("it wrote only {:.1f} times fewer bytes than tracing throughout", saving));
  return result;
}

// Tracing throughout has to have whatever a capture might: the service's system calls.
std::vector<model::Probe> service_probes() {
  std::vector<model::Probe> probes;
  for (const char* name : {"ppoll", "pread64", "pselect6", "write"})
    probes.push_back({model::Probe::Kind::kSyscall, name});
  return probes;
}

const Registration kExaminer({"adapt", "saving", service_probes, examine_adapt});

}  // namespace
}  // namespace patlab::judge
