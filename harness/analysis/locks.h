#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/lock_class.h"
#include "analysis/lock_metrics.h"

namespace patlab::analysis {

struct ClassifiedLock : MeasuredLock {
  LockClass kind = LockClass::kUnknown;
  std::optional<Place> place;         // In the coordinates of the map. None without hold times.
  std::vector<std::string> evidence;  // Why it has this class, one sentence each.
};

struct LockAnalysis : LockCensus {
  std::vector<ClassifiedLock> locks;  // The most time waited first.
  LockMap map;
};

// docs/locks.md has the method. A trace without locks gives none, and `no_locks` says why.
// An empty `model` is the shipped one.
LockAnalysis classify_locks(const trace::Trace& trace, const LockQuery& query = {},
                            const std::filesystem::path& model = {});

}  // namespace patlab::analysis
