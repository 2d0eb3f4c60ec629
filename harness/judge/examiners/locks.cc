#include "analysis/locks.h"

#include <fmt/core.h>

#include <algorithm>

#include "judge/examiner.h"
#include "judge/lock_points.h"

namespace patlab::judge {
namespace {

using analysis::LockClass;

Examination examine_locks(const Planted& planted, const trace::Trace& trace) {
  constexpr std::size_t kEveryLock = 1000;
  const analysis::LockAnalysis result = analysis::classify_locks(trace, {.top = kEveryLock});
  const Truth& truth = planted.truth;
  const LockClass kind =
      LockWitness{truth.witness.at("contended_share"), truth.witness.at("hold_ticks")}.kind();
  const Party planted_lock = truth.details.at("lock");
  const std::string name = truth.details.at("name");

  Examination exam{.seen = fmt::format("locks calls {} {}", name, name_of(kind))};
  for (const analysis::ClassifiedLock& lock : result.locks) {
    if (lock.party.pid != planted_lock.pid) continue;
    if (lock.party.address != planted_lock.address) {
      if (lock.kind != LockClass::kLow)
        exam.faults.push_back(fmt::format("false alarm: locks calls {} {}", lock.name, name_of(lock.kind)));
      continue;
    }
    exam.signal = lock.metrics.contended_share();
    if (lock.kind != kind)
      exam.faults.push_back(
          fmt::format("locks calls {} {}, not {}", name, name_of(lock.kind), name_of(kind)));
    if (!lock.name.ends_with(name))
      exam.faults.push_back(fmt::format("locks names it {}, not {}", lock.name, name));
  }
  if (!exam.signal) exam.faults.push_back("missed: locks does not list " + name);
  return exam;
}

const Registration kExaminer({"locks", "contended share", analysis::lock_probes, examine_locks});

}  // namespace
}  // namespace patlab::judge
