#pragma once

#include <cstdint>

#include "model/lock.h"
#include "model/syscalls.h"

namespace patlab::model {

struct FutexWait {
  LockId lock;
  const Thread& thread;
  Span span;
  bool woken;  // False if the lock changed before the thread slept, or the wait was cut short.
};

// The futex calls that wait for a lock, as opposed to a condition, a semaphore or a thread's end.
class Futexes {
 public:
  explicit Futexes(Model& model);

  Coverage coverage() const { return coverage_; }

  Signal<FutexWait> waited;

 private:
  Syscalls calls_;
  Coverage coverage_;
  PerThread<std::uint64_t> awaited_;  // In the thread's last call; 0 if that was no wait for a lock.
};

}  // namespace patlab::model
