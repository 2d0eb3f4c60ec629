#include "analysis/survey.h"
#include "model/naps.h"
#include "model/scheduler.h"

namespace patlab::analysis {
namespace {

using model::Model;
using model::Scheduler;
using model::Stretch;
using enum Gauge::Style;

void running(Model& model, Curves& curves) {
  model.use<Scheduler>().ran.connect(
      [&](const Stretch& run) { curves.add(nullptr, run.span, to_ms(run.span.length())); });
}

void queueing(Model& model, Curves& curves) {
  model.use<Scheduler>().waited.connect(
      [&](const Stretch& wait) { curves.add(nullptr, wait.span, to_seconds(wait.span.length())); });
}

void wakeups(Model& model, Curves& curves) {
  model.use<Scheduler>().waited.connect([&](const Stretch& wait) {
    if (wait.woken && wait.next == model::State::kRunning)
      curves.add(&wait.thread, wait.span, to_ms(wait.span.length()));
  });
}

void sleeps(Model& model, Curves& curves) {
  model.use<model::Naps>().ended.connect(
      [&](const model::Nap& nap) { curves.add(&nap.thread, nap.span, to_ms(nap.length)); });
}

const GaugeRegistration kCpuTime({"cpu-time", "CPU time", "ms", kTotal, 0, running, Survey::kRunning, 1000});
const GaugeRegistration kQueued({"queued-threads", "Waiting for a CPU", "threads", kRate, 1, queueing,
                                 Survey::kRunnable});
const GaugeRegistration kWakeups({"wakeup-latency", "Wake-up latency", "ms", kDots, 2, wakeups});
const GaugeRegistration kSleeps({"sleep-length", "Timed sleeps", "ms", kDots, 3, sleeps});

}  // namespace
}  // namespace patlab::analysis
