#include "analysis/gauge.h"
#include "model/kernel_locks.h"
#include "model/locks.h"

namespace patlab::analysis {
namespace {

using model::LockWait;
using model::Model;
using enum Gauge::Style;

void lock_holds(Model& model, Curves& curves) {
  model.use<model::Locks>().held.connect([&](const model::LockHold& hold) {
    const model::LockId id = hold.lock.id;
    curves.add(
        {id.pid, id.address}, [&] { return lock_party(id.pid, id.address); }, {hold.span.end, hold.span.end},
        1);
  });
}

void lock_wait(Model& model, Curves& curves) {
  const auto add = [&](const LockWait& wait) {
    curves.add(&wait.thread, wait.span, to_ms(wait.span.length()));
  };
  model.use<model::Locks>().waited.connect(add);
  model.use<model::KernelLocks>().waited.connect(add);
}

const GaugeRegistration kHolds({"lock-holds", "Lock holds", "per second", kRate, 10, lock_holds});
const GaugeRegistration kWaits({"lock-wait", "Lock waits", "ms", kDots, 11, lock_wait});

}  // namespace
}  // namespace patlab::analysis
