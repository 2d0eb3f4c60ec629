#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <optional>
#include <vector>

#include "model/threads.h"

namespace patlab::model {

struct Sample;

// A thread that its own timer woke.
struct TimerWakeup {
  Thread thread;
  Span late;  // From when the timer was due until it fired.
};

// A timer interrupt that took a CPU sample, which tells where the CPU was when it let the interrupt in.
struct SampledInterrupt {
  int cpu = -1;
  Span late;                  // From when its first timer was due until it came.
  bool back_to_back = false;  // It was due before the CPU was back from the handler before it.
  Thread interrupted;
  std::array<std::uint64_t, 4> frames{};  // Innermost first, and then zeros.
  std::vector<TimerWakeup> wakeups;
};

// How late high-resolution timers fire. It needs samples by a clock, which is such a timer too.
class LateTimers {
 public:
  explicit LateTimers(Model& model);

  Coverage coverage() const { return coverage_; }

  Signal<TimerWakeup> woke;
  Signal<SampledInterrupt> sampled;  // Sent at the CPU's next timer interrupt. Not for an idle CPU.

 private:
  struct Timer {
    Nanos started = 0;
    Nanos expires = 0;  // On the timer's own clock.
    std::int32_t starter = 0;
  };
  struct Cpu {
    SampledInterrupt interrupt;
    std::optional<Nanos> now;  // What the interrupt read from the clock; empty if its lateness is unknown.
    std::optional<Nanos> returned;
    Span firing;
    std::int32_t firing_for = 0;
  };

  void on_expiry(const trace::Event& event);
  void on_sample(const Sample& sample);
  void on_timer_waking(const Thread& thread);
  void close(Cpu& cpu);

  Threads& threads_;
  Coverage coverage_;
  Nanos lost_until_ = std::numeric_limits<Nanos>::min();
  absl::flat_hash_map<std::int64_t, Timer> timers_;
  PerCpu<Cpu> cpus_;
};

}  // namespace patlab::model
