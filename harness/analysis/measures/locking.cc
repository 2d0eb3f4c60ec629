#include "analysis/measure.h"
#include "model/kernel_locks.h"
#include "model/locks.h"

namespace patlab::analysis {
namespace {

using model::LockWait;
using model::Model;
using enum Measure::Style;

const MeasureRegistration kHolds({"lock-holds", "Lock holds", "per second", kRate, 10,
                                  [](Model& model, Series& series) {
                                    model.use<model::Locks>().held.connect([&](const model::LockHold& hold) {
                                      const model::LockId id = hold.lock.id;
                                      series.add(
                                          {id.pid, id.address},
                                          [&] { return lock_party(id.pid, id.address); },
                                          {hold.span.end, hold.span.end}, 1);
                                    });
                                  }});

const MeasureRegistration kWaits({"lock-wait", "Lock waits", "ms", kDots, 11,
                                  [](Model& model, Series& series) {
                                    const auto add = [&](const LockWait& wait) {
                                      series.add(&wait.thread, wait.span, to_ms(wait.span.length()));
                                    };
                                    model.use<model::Locks>().waited.connect(add);
                                    model.use<model::KernelLocks>().waited.connect(add);
                                  }});

}  // namespace
}  // namespace patlab::analysis
