#include "analysis/gauge.h"
#include "model/naps.h"
#include "model/scheduler.h"

namespace patlab::analysis {
namespace {

using model::Model;
using model::Scheduler;
using model::Stretch;
using enum Gauge::Style;

const GaugeRegistration kCpuTime({"cpu-time", "CPU time", "ms", kTotal, 0, [](Model& model, Curves& curves) {
                                    model.use<Scheduler>().ran.connect([&](const Stretch& run) {
                                      curves.add(&run.thread, run.span, to_ms(run.span.length()));
                                    });
                                  }});

const GaugeRegistration kQueued({"queued-threads", "Waiting for a CPU", "threads", kRate, 1,
                                 [](Model& model, Curves& curves) {
                                   model.use<Scheduler>().waited.connect([&](const Stretch& wait) {
                                     curves.add(&wait.thread, wait.span, to_seconds(wait.span.length()));
                                   });
                                 }});

const GaugeRegistration kWakeups({"wakeup-latency", "Wake-up latency", "ms", kDots, 2,
                                  [](Model& model, Curves& curves) {
                                    model.use<Scheduler>().waited.connect([&](const Stretch& wait) {
                                      if (wait.woken && wait.next == model::State::kRunning)
                                        curves.add(&wait.thread, wait.span, to_ms(wait.span.length()));
                                    });
                                  }});

const GaugeRegistration kSleeps({"sleep-length", "Timed sleeps", "ms", kDots, 3,
                                 [](Model& model, Curves& curves) {
                                   model.use<model::Naps>().ended.connect([&](const model::Nap& nap) {
                                     curves.add(&nap.thread, nap.span, to_ms(nap.length));
                                   });
                                 }});

}  // namespace
}  // namespace patlab::analysis
