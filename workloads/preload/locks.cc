// An uncontended lock costs two events: the wrapper tries first, and logs a wait only if that fails.
#include <pthread.h>

#include <bit>
#include <limits>

#include "preload/wrap.h"

namespace patlab::preload {
namespace {

// The `kind` field. docs/preload.md has the same table.
constexpr int kMutex = 0;
constexpr int kSpin = 1;
constexpr int kRead = 2;
constexpr int kWrite = 3;
constexpr int kProcessShared = 0x80;  // The same bit as in glibc's mutex.

int kind_of(const pthread_mutex_t* mutex) { return kMutex | (mutex->__data.__kind & kProcessShared); }
int kind_of(const pthread_rwlock_t* lock, int mode) {
  return mode | (lock->__data.__shared != 0 ? kProcessShared : 0);
}

// A robust mutex whose owner died is taken all the same.
bool taken(int result) { return result == 0 || result == EOWNERDEAD; }

// This thread's failed tries in a row on one lock. A polling loop would flood the trace, so only the 1st,
// 2nd, 4th, 8th... are logged, each with the number that it stands for.
struct Polling {
  const volatile void* lock = nullptr;
  std::uint64_t tries = 0;
  std::uint32_t unlogged = 0;
};
constinit thread_local Polling polling;

void log_tries(const void* site, int kind) {
  if (polling.unlogged > 0) PATLAB_LOG(lock_busy, polling.lock, site, kind, polling.unlogged);
  polling.unlogged = 0;
}

// Events with nothing between them show how fast this machine is, which `patlab locks` measures holds by.
void log_pace_now_and_then(const volatile void* lock, const void* site, int kind) {
  constexpr int kBurst = 8;
  static constinit thread_local std::uint8_t waits = 0;
  if (waits++ != 0) return;
  for (int i = 0; i < kBurst; ++i) PATLAB_LOG(pace, lock, site, kind);
}

void log_acquisition(const volatile void* lock, const void* site, int kind) {
  if (polling.lock == lock) [[unlikely]] {
    log_tries(site, kind);
    polling = {};
  }
  PATLAB_LOG(lock_acquire, lock, site, kind);
}

template <class Lock>
int try_lock(Lock* lock, int kind, const void* site, int (*attempt)(Lock*)) {
  const int result = attempt(lock);
  if (!PATLAB_WANTS(lock_acquire, site)) return result;
  if (taken(result)) {
    log_acquisition(lock, site, kind);
  } else if (result == EBUSY) {
    if (polling.lock != lock) polling = {lock};
    const bool full = ++polling.unlogged == std::numeric_limits<std::uint32_t>::max();
    if (std::has_single_bit(++polling.tries) || full) log_tries(site, kind);
  }
  return result;
}

template <class Lock, class... Deadline>
int acquire(Lock* lock, int kind, const void* site, int (*attempt)(Lock*), int (*wait)(Lock*, Deadline...),
            Deadline... deadline) {
  if (!PATLAB_WANTS(lock_acquire, site)) return wait(lock, deadline...);
  int result = attempt(lock);
  if (!taken(result)) {
    PATLAB_LOG(lock_wait, lock, site, kind);
    log_pace_now_and_then(lock, site, kind);
    result = wait(lock, deadline...);
  }
  if (taken(result)) {
    log_acquisition(lock, site, kind);
  } else {
    PATLAB_LOG(lock_give_up, lock, site, kind);
  }
  return result;
}

// Logged first, so that the next owner's acquisition cannot come before it.
template <class Lock>
int release(Lock* lock, const void* site, int (*unlock)(Lock*)) {
  if (PATLAB_WANTS(lock_release, site)) PATLAB_LOG(lock_release, lock);
  return unlock(lock);
}

template <class Lock>
int destroy(Lock* lock, const void* site, int (*real)(Lock*)) {
  if (PATLAB_WANTS(lock_destroy, site)) PATLAB_LOG(lock_destroy, lock);
  return real(lock);
}

template <class... Deadline>
int await(pthread_cond_t* condition, pthread_mutex_t* mutex, const void* site,
          int (*wait)(pthread_cond_t*, pthread_mutex_t*, Deadline...), Deadline... deadline) {
  if (PATLAB_WANTS(cond_wait, site)) PATLAB_LOG(cond_wait, mutex, site, condition);
  const int result = wait(condition, mutex, deadline...);
  const bool holds_mutex = result != EPERM && result != ENOTRECOVERABLE;
  if (holds_mutex && PATLAB_WANTS(cond_return, site)) PATLAB_LOG(cond_return, mutex, site, kind_of(mutex));
  return result;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): Lock is a type.
// Defines the plain, the trying, the timed and the clocked way to take one kind of lock.
#define PATLAB_WRAP_LOCKING(Lock, kind, plain, trying, timed, clocked)                                  \
  PATLAB_EXPORT int trying(Lock* lock) noexcept {                                                       \
    return try_lock(lock, kind, PATLAB_CALLER, PATLAB_NEXT(trying));                                    \
  }                                                                                                     \
  PATLAB_EXPORT int plain(Lock* lock) noexcept {                                                        \
    return acquire(lock, kind, PATLAB_CALLER, PATLAB_NEXT(trying), PATLAB_NEXT(plain));                 \
  }                                                                                                     \
  PATLAB_EXPORT int timed(Lock* lock, const timespec* until) noexcept {                                 \
    return acquire(lock, kind, PATLAB_CALLER, PATLAB_NEXT(trying), PATLAB_NEXT(timed), until);          \
  }                                                                                                     \
  PATLAB_EXPORT int clocked(Lock* lock, clockid_t clock, const timespec* until) noexcept {              \
    return acquire(lock, kind, PATLAB_CALLER, PATLAB_NEXT(trying), PATLAB_NEXT(clocked), clock, until); \
  }

#define PATLAB_WRAP_ENDING(Lock, unlocking, destroying)           \
  PATLAB_EXPORT int unlocking(Lock* lock) noexcept {              \
    return release(lock, PATLAB_CALLER, PATLAB_NEXT(unlocking));  \
  }                                                               \
  PATLAB_EXPORT int destroying(Lock* lock) noexcept {             \
    return destroy(lock, PATLAB_CALLER, PATLAB_NEXT(destroying)); \
  }
// NOLINTEND(bugprone-macro-parentheses)

PATLAB_WRAP_LOCKING(pthread_mutex_t, kind_of(lock), pthread_mutex_lock, pthread_mutex_trylock,
                    pthread_mutex_timedlock, pthread_mutex_clocklock)
PATLAB_WRAP_LOCKING(pthread_rwlock_t, kind_of(lock, kRead), pthread_rwlock_rdlock, pthread_rwlock_tryrdlock,
                    pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock)
PATLAB_WRAP_LOCKING(pthread_rwlock_t, kind_of(lock, kWrite), pthread_rwlock_wrlock, pthread_rwlock_trywrlock,
                    pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock)
PATLAB_WRAP_ENDING(pthread_mutex_t, pthread_mutex_unlock, pthread_mutex_destroy)
PATLAB_WRAP_ENDING(pthread_rwlock_t, pthread_rwlock_unlock, pthread_rwlock_destroy)
PATLAB_WRAP_ENDING(pthread_spinlock_t, pthread_spin_unlock, pthread_spin_destroy)

PATLAB_EXPORT int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
  return try_lock(lock, kSpin, PATLAB_CALLER, PATLAB_NEXT(pthread_spin_trylock));
}

PATLAB_EXPORT int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  return acquire(lock, kSpin, PATLAB_CALLER, PATLAB_NEXT(pthread_spin_trylock),
                 PATLAB_NEXT(pthread_spin_lock));
}

// Some architectures keep an older, incompatible condition variable under the same names.
#define PATLAB_NEXT_CONDITION(function) PATLAB_NEXT_AS(decltype(&::function), #function, "GLIBC_2.3.2")

PATLAB_EXPORT int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return await(condition, mutex, PATLAB_CALLER, PATLAB_NEXT_CONDITION(pthread_cond_wait));
}

PATLAB_EXPORT int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                         const timespec* until) {
  return await(condition, mutex, PATLAB_CALLER, PATLAB_NEXT_CONDITION(pthread_cond_timedwait), until);
}

PATLAB_EXPORT int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                         const timespec* until) {
  return await(condition, mutex, PATLAB_CALLER, PATLAB_NEXT(pthread_cond_clockwait), clock, until);
}

}  // namespace patlab::preload
