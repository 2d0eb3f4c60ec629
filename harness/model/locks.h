#pragma once

#include <memory>
#include <vector>

#include "model/lock.h"
#include "model/model.h"

namespace patlab::model {

// A thread in a wait for a lock, with the locks that it holds meanwhile.
struct Waiter {
  struct Claim {
    LockId lock;
    Nanos since = 0;
    bool reading = false;
  };

  const Thread* thread = nullptr;
  Claim wants;
  std::uint64_t site = 0;
  Nanos until = 0;  // The last moment at which it is known to wait.
  std::vector<Claim> holds;
};

// Everybody who waits, at a moment when some may have waited in vain.
struct Standstill {
  std::vector<Waiter> waiters;
  bool last = false;  // A thread was killed, or the trace ended: nobody gave up.
};

// User-space locks, from patlab's preload library or LTTng's pthread wrapper. KernelLocks has the kernel's.
class Locks {
 public:
  explicit Locks(Model& model);
  ~Locks();

  Coverage coverage() const;

  Signal<LockWait> waited;
  Signal<LockHold> held;
  Signal<Lock> shared;   // A second thread has asked for it for the first time.
  Signal<Lock> retired;  // It was destroyed, or its program ended. Not sent at the end of the trace.
  // Sent before a wait for another waiter's lock ends without it, and before a loss or an end cuts waits
  // short.
  Signal<Standstill> stood_still;

 private:
  class Tracker;
  std::unique_ptr<Tracker> tracker_;
};

}  // namespace patlab::model
