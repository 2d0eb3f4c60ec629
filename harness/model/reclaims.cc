#include "model/reclaims.h"

namespace patlab::model {

Reclaims::Reclaims(Model& model) {
  const auto bind = [&](std::string_view name, const Signal<Reclaim>& signal) {
    return model.use<Threads>().bind(Probe{.name = name}, {"order"},
                                     [&signal](const trace::Event& event, const Thread* thread) {
                                       signal({event.time, thread, static_cast<int>(event[0].integer)});
                                     });
  };
  machine_ = bind("vmscan:mm_vmscan_direct_reclaim_begin", for_machine);
  cgroup_ = bind("vmscan:mm_vmscan_memcg_reclaim_begin", for_cgroup);
  background_ = bind("vmscan:mm_vmscan_kswapd_wake", in_background);
}

}  // namespace patlab::model
