#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>
#include <span>
#include <vector>

#include "model/scheduler.h"

namespace patlab::analysis {

// One thread's use of the CPUs in one window.
struct Demand {
  struct Stay {
    int cpu;
    Nanos running = 0;
    Nanos waiting = 0;
  };

  model::Thread thread;
  bool executed = false;  // Its process was seen to start a program of its own.
  Nanos running = 0;
  Nanos waiting = 0;
  int migrations = 0;
  absl::InlinedVector<Stay, 2> stays;

  Nanos total() const { return running + waiting; }
};

// Busy threads that belong together: a process's threads, or the child processes of one parent.
struct Crew {
  struct Id {
    std::int32_t pid = 0;
    bool children = false;
    auto operator<=>(const Id&) const = default;
  };

  Id id;
  std::vector<const Demand*> members;
  Nanos running = 0;
  Nanos waiting = 0;

  void add(const Demand& member);
};

struct Census {
  // So many busy threads of one program are a crowd by themselves.
  static constexpr int kSmallestCrowd = 4;

  Span span;
  // The user threads that wanted a CPU for at least a tenth of the window.
  std::vector<Demand> busy;
  std::vector<Nanos> idle;  // By CPU.
  // Each busy thread is in one of each. A team runs one program: a process, or the workers that it forked.
  // A crowd was started together, so it also takes in children that run other programs.
  std::vector<Crew> teams, crowds;

  // Of the time that `waiters` waited, the share in which `runners` had the CPU. They are the same threads,
  // or have none in common.
  double share_behind(std::span<const Demand* const> waiters, std::span<const Demand* const> runners) const;
  int cpus_idle_for(double share) const;
  static int cpus_used_by(const Crew& crew);
};

// Who wanted a CPU and who got one, window by window. A window in which events were lost is left out.
class CpuCensus {
 public:
  static constexpr Nanos kWindow = 100 * kMillisecond;

  explicit CpuCensus(model::Model& model);

  model::Coverage coverage() const { return scheduler_.coverage(); }

  model::Signal<Census> taken;

  // The process, or the parent of the children.
  Party party_of(const Crew& crew) const;
  // Why the crews cannot be trusted, if many threads queued whose process the trace does not give.
  std::optional<std::string> doubt() const;

 private:
  struct Entry {
    std::uint64_t window = 0;
    std::size_t row = 0;
    Nanos counted_until = std::numeric_limits<Nanos>::min();
  };

  Demand& row_of(const model::Thread& thread);
  void on_migration(const model::Migration& move);
  void count(const model::Thread& thread, model::State state, int cpu, Span span);
  void count_idle(int cpu, Nanos until);
  void close(Span window);
  void form_crews();

  model::Threads& threads_;
  model::Scheduler& scheduler_;
  std::uint64_t window_ = 1;
  Nanos window_begin_ = std::numeric_limits<Nanos>::min();
  Nanos lost_until_ = std::numeric_limits<Nanos>::min();
  std::vector<Demand> rows_;
  std::vector<const model::Thread*> row_threads_;  // Null after the thread's exit.
  model::PerThread<Entry> entries_;
  model::PerThread<bool> executed_;
  struct Idle {
    std::optional<Nanos> since;
    Nanos total = 0;
  };
  model::PerCpu<Idle> idle_;
  Census census_;
  int windows_of_strangers_ = 0;
};

}  // namespace patlab::analysis
