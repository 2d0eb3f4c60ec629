#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "model/model.h"
#include "model/thread.h"

namespace patlab::model {

// How fast the traced machine is: a tick is the time that it takes to log one user-space event.
class Pace {
 public:
  static constexpr Probe kProbe{.kind = Probe::Kind::kUser, .name = "patlab:pace"};

  explicit Pace(Model& model);

  // The least time between two events of one thread so far. The preload library logs some back to back for
  // this; without those it is an upper bound.
  Nanos tick() const { return paced_ != kUnknown ? paced_ : std::min(other_, kSlowestTick); }

 private:
  static constexpr Nanos kUnknown = std::numeric_limits<Nanos>::max();
  static constexpr Nanos kSlowestTick = 5 * kMicrosecond;  // An emulated machine is faster.

  struct Last {
    std::int64_t tid = 0;
    Nanos time = 0;
  };

  static void follow(Model& model, trace::TypeId type, PerCpu<Last>& last, Nanos& least);

  Nanos paced_ = kUnknown, other_ = kUnknown;
  PerCpu<Last> last_paced_, last_other_;
};

}  // namespace patlab::model
