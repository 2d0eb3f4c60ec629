#include "analysis/gauge.h"
#include "model/late_timers.h"

namespace patlab::analysis {
namespace {

void timer_lateness(model::Model& model, Curves& curves) {
  model.use<model::LateTimers>().woke.connect([&](const model::TimerWakeup& wakeup) {
    curves.add(&wakeup.thread, wakeup.late, to_ms(wakeup.late.length()));
  });
}

const GaugeRegistration kLateness({"timer-lateness", "Lateness of timers", "ms", Gauge::Style::kDots, 0,
                                   timer_lateness});

}  // namespace
}  // namespace patlab::analysis
