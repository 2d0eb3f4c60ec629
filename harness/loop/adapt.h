#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/adapt_calls.h"
#include "analysis/adapt_summary.h"
#include "analysis/blame.h"
#include "detect/diagnosis.h"
#include "judge/oracle.h"
#include "record/adaptation.h"

namespace patlab::loop {

// What a capture records by default: the kernel events of every detector.
record::Plan capture_plan();

// The Job::adaptation_json of a case, which is empty unless it is one of adapt's.
std::string adaptation_for(const judge::Case& planned);

// A call is seen for one step between snapshots at the least, so the same calls read longer at a longer step.
// Throws unless the two are about the same, or one is 0 for unknown.
void require_same_step(const std::string& name, Nanos step, Nanos learned);

// Times the calls in a recorded trace. Throws if it has no CPU samples. Returns warnings.
using OnPeriod = std::function<void(const analysis::CallTimer&, const analysis::CallPeriod&)>;
std::vector<std::string> time_calls(const trace::Trace& trace, Nanos period,
                                    const analysis::CallTimer::Keeps& keeps, const OnPeriod& on_period);

// Both decide as a live run would have, and write a log to `log` unless that is empty.
analysis::AdaptSummary replay_trace(const trace::Trace& trace, const analysis::CallTimer::Keeps& keeps,
                                    const analysis::Profile& profile, const analysis::AdaptRules& rules,
                                    const std::filesystem::path& log, std::vector<std::string>& warnings);
// `revise` may change the rules and the profile. A series that the run did not follow is an error.
analysis::AdaptSummary replay_log(const std::filesystem::path& recorded,
                                  const std::function<void(analysis::AdaptHead&)>& revise,
                                  const std::filesystem::path& log);

// What one capture shows.
struct Captured {
  analysis::AdaptCapture capture;
  std::filesystem::path folder;
  detect::Diagnosis before;
  std::optional<detect::Diagnosis> during;  // Or, under a plan of blame's:
  std::optional<analysis::Blame> blame;
};

std::vector<Captured> study_captures(const std::filesystem::path& run, const analysis::AdaptSummary& summary,
                                     const detect::Settings& settings, bool planned);

}  // namespace patlab::loop
