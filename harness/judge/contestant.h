#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "detect/diagnosis.h"

namespace patlab::judge {

// A detector to be scored.
struct Contestant {
  std::string name;
  std::vector<std::string> patterns;  // Those that it claims.
  // Gets the trace alone, and its path, from several threads at once. An Error makes the case BROKEN. A
  // claimed pattern that has neither a finding nor an outcome counts as quiet.
  std::function<detect::Diagnosis(const trace::Trace&, const std::filesystem::path&)> diagnose;
  bool own = false;                   // Only patlab's own detectors answer for the runs of an analysis.
  std::vector<std::string> analyses;  // Those that are examined along with it.
};

// Without patterns, both claim all, and patlab's own are joined by the analyses.
Contestant own_detectors(const detect::Settings& settings, std::vector<std::string> patterns = {});

// A shell command that takes the trace's path as its last argument and prints findings as JSON.
Contestant external_detector(const std::string& command, Nanos deadline,
                             std::vector<std::string> patterns = {});

}  // namespace patlab::judge
