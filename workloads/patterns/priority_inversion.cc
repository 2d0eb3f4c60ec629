#include <pthread.h>
#include <semaphore.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/fd.h"
#include "runtime/inducer.h"

namespace patlab::workloads {
namespace {

constexpr Nanos kRound = 100 * kMillisecond;
constexpr Nanos kHold = 3 * kMillisecond;
constexpr Nanos kLockIsFree = 15 * kMillisecond;
constexpr Nanos kBriefBurst = 8 * kMillisecond;

// Wakes a thread from an interrupt, as a device would. The thread waits for an event, not for whoever rings.
class Bell {
 public:
  void ring() const {
    const itimerspec soon{.it_value = {0, 200 * kMicrosecond}};
    checked(timerfd_settime(timer_.get(), 0, &soon, nullptr), "timerfd_settime");
  }
  void wait() const {
    std::uint64_t rings = 0;
    checked(read(timer_.get(), &rings, sizeof rings), "read");
  }

 private:
  Fd timer_{checked(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd_create")};
};

// In each round low takes the lock, high asks for it, and medium starts a burst that needs no lock. Each sets
// the next going, since under emulation timers alone do not keep that order.
class Rounds {
 public:
  explicit Rounds(const Stage& stage) : stage_(stage), timeline_(stage.timeline()) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes,
                                  stage.count("inherit") != 0 ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
    pthread_mutex_init(&lock_, &attributes);
    sem_init(&medium_turn_, 0, 0);
    waits_.reserve(stage.ms("duration_ms") / kRound + 1);
  }

  void low() {
    const Nanos first = timeline_.onset - (timeline_.onset - timeline_.start) / kRound * kRound;
    for (Nanos round = first; round + kRound <= timeline_.end; round += kRound) {
      if (monotonic_now() > round + kRound / 2) continue;
      sleep_until(round);
      pthread_mutex_lock(&lock_);
      round_ = round;
      bell_.ring();
      while (!asked_.exchange(false)) compute(8);
      compute_for(kHold);
      pthread_mutex_unlock(&lock_);
    }
    over_ = true;
    bell_.ring();
  }

  void high() {
    for (bell_.wait(); !over_; bell_.wait()) {
      asked_ = true;
      sem_post(&medium_turn_);
      const Nanos asked = monotonic_now();
      pthread_mutex_lock(&lock_);
      if (timeline_.in_cause(round_)) waits_.push_back(monotonic_now() - asked);
      pthread_mutex_unlock(&lock_);
    }
    sem_post(&medium_turn_);
  }

  void medium() {
    for (sem_wait(&medium_turn_); !over_; sem_wait(&medium_turn_)) {
      if (!timeline_.in_cause(round_)) continue;
      const Nanos begin = monotonic_now();
      // The near miss keeps out of the lock's way, but for one short burst.
      if (stage_.near_miss() && round_ == timeline_.onset) compute_until(begin + kBriefBurst);
      if (stage_.near_miss()) sleep_for(kLockIsFree);
      compute_until(begin + stage_.ms("burst_ms"));
    }
  }

  std::map<std::string, double> witness() const {
    return {{"median_wait_ms", to_ms(decile(waits_, 5))}, {"rounds", waits_.size()}};
  }

 private:
  const Stage& stage_;
  const Timeline& timeline_;
  pthread_mutex_t lock_{};
  Bell bell_;
  sem_t medium_turn_{};
  std::atomic<Nanos> round_ = 0;
  std::atomic<bool> asked_ = false, over_ = false;
  std::vector<Nanos> waits_;
};

Truth induce(Stage& stage) {
  Rounds rounds(stage);
  const int cpu = stage.pick(2);
  const Actor& low = stage.thread({.cpu = cpu, .fifo_priority = 10}, [&] { rounds.low(); });
  const Actor& medium = stage.thread({.cpu = cpu, .fifo_priority = 20}, [&] { rounds.medium(); });
  const Actor& high = stage.thread({.cpu = cpu, .fifo_priority = 30}, [&] { rounds.high(); });
  stage.decoy({.cpu = 1 - cpu});
  return {.span = stage.perform().cause(),
          .culprits = {low.thread(), medium.thread()},
          .victims = {high.thread()},
          .witness = rounds.witness()};
}

const Registration kInducer({"priority-inversion", induce});

}  // namespace
}  // namespace patlab::workloads
