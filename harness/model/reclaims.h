#pragma once

#include "model/threads.h"

namespace patlab::model {

// A thread had to free memory itself before it could have any.
struct Reclaim {
  Nanos time;
  const Thread* thread;  // Null if the trace does not say.
  int order;
};

class Reclaims {
 public:
  explicit Reclaims(Model& model);

  Signal<Reclaim> for_machine;
  Signal<Reclaim> for_cgroup;     // Its cgroup was at a limit.
  Signal<Reclaim> in_background;  // By kswapd, on nobody's time.

  Coverage machine_coverage() const { return machine_; }
  Coverage cgroup_coverage() const { return cgroup_; }
  Coverage background_coverage() const { return background_; }

 private:
  Coverage machine_, cgroup_, background_;
};

}  // namespace patlab::model
