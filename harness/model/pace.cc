#include "model/pace.h"

#include <utility>

namespace patlab::model {

Pace::Pace(Model& model) {
  const trace::Trace& trace = model.trace();
  const bool paced = model.source_of(kProbe) != nullptr;
  const Model::FromStart from_start(model);
  for (trace::TypeId id = 0; id < trace.types().size(); ++id) {
    const trace::EventType& type = trace.types()[id];
    if (trace.sources()[type.source].tracer != trace::Tracer::kLttngUser) continue;
    // Only a wait brings pace events. These others are few, and also come back to back.
    const bool stands_in = type.name.starts_with("lttng_ust_statedump:") || type.name == "patlab:lock_busy";
    if (type.name == kProbe.name) {
      follow(model, id, last_paced_, paced_);
    } else if (stands_in || !paced) {
      follow(model, id, last_other_, other_);
    }
  }
}

void Pace::follow(Model& model, trace::TypeId type, PerCpu<Last>& last, Nanos& least) {
  model.bind(type, {"context.vtid"}, [&last, &least](const trace::Event& event) {
    const Last now{event[0].integer, event.time};
    const Last before = std::exchange(last[is_cpu(event.cpu) ? event.cpu : 0], now);
    if (before.tid == now.tid && before.time < now.time) least = std::min(least, now.time - before.time);
  });
}

}  // namespace patlab::model
