#pragma once

#include <optional>
#include <string>

#include "analysis/java_monitors.h"
#include "analysis/locks.h"
#include "base/json_fwd.h"
#include "judge/lock_points.h"

namespace patlab::report {

std::string locks_text(const analysis::LockAnalysis& result);
Json locks_json(const analysis::LockAnalysis& result);

// The contended ones first.
std::string monitors_text(const analysis::JavaMonitors& result, std::size_t top);
Json monitors_json(const analysis::JavaMonitors& result, std::size_t top);

// A fit, whether of the generator's points or of Java monitors.
struct LockFit {
  const analysis::Clustering& clustering;
  const std::vector<analysis::LockClass>& names;
  const stats::DecisionTree& tree;
  const std::vector<std::string>& features;  // The tree's.
  std::optional<analysis::ClusterStudy> study;
};
std::string fit_text(const LockFit& fit);
Json fit_json(const LockFit& fit);

std::string lock_score_text(const judge::LockScore& score);
Json lock_score_json(const judge::LockScore& score);

}  // namespace patlab::report
