#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <optional>

#include "model/scheduler.h"

namespace patlab::model {

// The part of a wait for a CPU in which the thread's cgroup had spent its quota.
struct QuotaStop {
  const Thread& thread;
  Span span;
};

// The kernel has no event for throttling, so it is told by two signs. A CPU goes idle although the thread is
// in its queue. Or, period after period, the thread waits for longer than its queue explains, until just
// after the same slow timer. That timer is known by its behaviour, since many traces have no kernel symbols.
class Quotas {
 public:
  explicit Quotas(Model& model);

  Coverage coverage() const { return coverage_; }

  Signal<QuotaStop> stopped;

  // Whether a quota is likely behind the wait. That takes less than a stop does: the sign only once, of a
  // timer that has lately released this program. For a listener to Scheduler::waited that connected after
  // this was made.
  bool explains(const Stretch& wait) const;

 private:
  static constexpr Nanos kNever = std::numeric_limits<Nanos>::min() / 2;

  struct Timer {
    Nanos last = kNever;
    std::int64_t quick = 0, slow = 0;  // Its expiries, by the time since the one before.
    std::int32_t family = 0;           // Whom it was last seen to release,
    Nanos released = kNever;           // and at which expiry.
  };
  // An expiry of a slow timer that woke nobody.
  struct Beat {
    std::int64_t timer;
    Nanos time, previous;
    int cpu;

    bool is_just_before(Nanos moment, Nanos expiry) const;
  };
  struct Waiter {
    Nanos passed_over = kNever;  // When a CPU first chose to idle during its wait,
    int cpu = -1;                // and which.
    Nanos long_wait_end = kNever;
    Nanos explained_until = kNever;
  };
  struct Cpu {
    Nanos idle_until = kNever;
    std::int64_t firing = 0;
  };

  void on_expiry(const trace::Event& event);
  void on_switch(const Switch& change);
  void on_wait(const Stretch& wait);
  std::optional<Span> idled_through(const Stretch& wait, const Waiter& waiter);
  bool outlasts_its_queue(const Stretch& wait) const;

  Scheduler& scheduler_;
  Coverage coverage_;
  absl::flat_hash_map<std::int64_t, Timer> timers_;  // By address.
  std::deque<Beat> beats_;
  PerThread<Waiter> waiters_;
  PerCpu<Cpu> cpus_;
};

}  // namespace patlab::model
