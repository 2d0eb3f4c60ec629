#pragma once

#include <absl/container/flat_hash_map.h>

#include <limits>
#include <utility>
#include <vector>

#include "analysis/lock_metrics.h"
#include "model/futexes.h"

namespace patlab::analysis {

// The running account of one lock. `lost` is the length of all the trace's gaps so far.
class LockLedger {
 public:
  explicit LockLedger(model::LockId id) : id(id) {}

  void add(const model::LockHold& hold, Nanos hand_over, Nanos lost);
  void add(const model::LockWait& wait, Nanos hand_over, Nanos lost);
  void add(const model::FutexWait& wait, Nanos lost);
  void copy_totals(const model::Lock& lock);

  LockMetrics metrics() const;
  bool ranks_above(const LockLedger& other) const;
  Nanos last_use() const { return used_.end; }
  std::uint64_t site() const { return site_; }

  model::LockId id;
  model::Lock::Kind type = model::Lock::Kind::kMutex;
  bool kept = false;
  absl::flat_hash_map<std::uint64_t, std::int64_t> samples;  // By instruction address.

 private:
  static constexpr Nanos kNever = std::numeric_limits<Nanos>::min();

  // A stretch in which somebody waited for `covered` of the time.
  struct Cover {
    Span span;
    Nanos covered = 0;
  };

  void use(Span span, Nanos lost);
  void contend(Span span);
  void vote(std::uint64_t site, Nanos weight);
  void cover(Span wait);

  LockMetrics totals_;
  Span used_{std::numeric_limits<Nanos>::max(), kNever};
  Nanos lost_before_ = 0, lost_until_last_use_ = 0;
  Nanos released_ = kNever;
  Nanos contended_until_ = kNever;
  bool changing_hands_ = false;
  Nanos doubtful_ = 0;  // In waits that the next hold may yet explain, by beginning before they ended.
  Nanos doubtful_until_ = kNever;
  std::uint64_t site_ = 0;
  Nanos site_lead_ = 0;
  std::vector<Cover> covers_;  // Of futex waits: disjoint, in order.
};

}  // namespace patlab::analysis
