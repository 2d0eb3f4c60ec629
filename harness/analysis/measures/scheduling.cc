#include "analysis/measure.h"
#include "model/naps.h"
#include "model/scheduler.h"

namespace patlab::analysis {
namespace {

using model::Model;
using model::Scheduler;
using model::Stretch;
using enum Measure::Style;

const MeasureRegistration kCpuTime({"cpu-time", "CPU time", "ms", kTotal, 0,
                                    [](Model& model, Series& series) {
                                      model.use<Scheduler>().ran.connect([&](const Stretch& run) {
                                        series.add(&run.thread, run.span, to_ms(run.span.length()));
                                      });
                                    }});

const MeasureRegistration kQueued({"queued-threads", "Waiting for a CPU", "threads", kRate, 1,
                                   [](Model& model, Series& series) {
                                     model.use<Scheduler>().waited.connect([&](const Stretch& wait) {
                                       series.add(&wait.thread, wait.span, to_seconds(wait.span.length()));
                                     });
                                   }});

const MeasureRegistration kWakeups({"wakeup-latency", "Wake-up latency", "ms", kDots, 2,
                                    [](Model& model, Series& series) {
                                      model.use<Scheduler>().waited.connect([&](const Stretch& wait) {
                                        if (wait.woken && wait.next == model::State::kRunning)
                                          series.add(&wait.thread, wait.span, to_ms(wait.span.length()));
                                      });
                                    }});

const MeasureRegistration kSleeps({"sleep-length", "Timed sleeps", "ms", kDots, 3,
                                   [](Model& model, Series& series) {
                                     model.use<model::Naps>().ended.connect([&](const model::Nap& nap) {
                                       series.add(&nap.thread, nap.span, to_ms(nap.length));
                                     });
                                   }});

}  // namespace
}  // namespace patlab::analysis
