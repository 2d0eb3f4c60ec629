#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "detect/finding.h"
#include "detect/settings.h"
#include "model/losses.h"
#include "model/probe.h"
#include "trace/trace.h"

namespace patlab::detect {

enum class Status { kFired, kQuiet, kInconclusive, kNoData };
std::string_view name_of(Status status);
Status status_named(std::string_view name);

struct Outcome {
  std::string pattern;
  Status status = Status::kQuiet;
  std::string reason;
  std::optional<double> signal;     // The worst value seen.
  std::optional<double> threshold;  // What the signal is compared with.
};

using model::Losses;

// Everything that the detectors say about one trace.
struct Diagnosis {
  std::string clock;
  std::optional<Span> span;
  std::vector<Finding> findings;  // The most harmful first.
  std::vector<Outcome> detectors;
  Losses losses;
  std::vector<std::string> warnings;

  const Outcome* outcome(std::string_view pattern) const;
  std::vector<Finding> findings_of(std::string_view pattern) const;
};

// Gets each host's model before it runs, to listen to the same pass.
using Listener = std::function<void(model::Model&)>;

// Runs the named detectors, or all of them, in one pass.
Diagnosis diagnose(const trace::Trace& trace, const Settings& settings = {},
                   const std::vector<std::string>& only = {}, const Listener& listener = {});

// Drops the findings that have no such culprit or victim.
void keep_findings_about(Diagnosis& diagnosis, const std::function<bool(const Party&)>& wanted);

// What has to be recorded for the named detectors, or for all of them.
std::vector<model::Probe> probes_for(const std::vector<std::string>& only = {});

}  // namespace patlab::detect
