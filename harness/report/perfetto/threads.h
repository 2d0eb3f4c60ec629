#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/scheduler.h"
#include "report/perfetto/file.h"

namespace patlab::report::perfetto {

// A track for each thread, with a slice for each stretch, and the same stretches as Perfetto's own scheduler
// events.
class ThreadTracks {
 public:
  ThreadTracks(model::Model& model, File& file);

  Track of(const model::Thread& thread);
  // After the model has run.
  void finish();
  std::size_t size() const { return described_; }

 private:
  struct Record {
    Track track = 0;
    std::int32_t waker = 0;
  };
  // A run that has ended, perhaps by a switch that is still to come.
  struct Left {
    Task task;
    Nanos time;
    std::int64_t state;
  };
  struct Cpu {
    std::uint64_t announced = 0;  // The serial of the thread whose switch-in has been written.
    std::optional<Left> left;
  };

  void on_run(const model::Stretch& run);
  void on_wait(const model::Stretch& wait);
  void on_sleep(const model::Stretch& sleep);
  void switch_to(int cpu, Nanos time, const model::Thread* next);
  void describe(const model::Thread& thread);

  File& file_;
  model::Threads& threads_;
  model::PerThread<Record> records_;
  model::PerCpu<Cpu> cpus_;
  std::map<std::int32_t, std::string> processes_;
  std::size_t described_ = 0;
};

}  // namespace patlab::report::perfetto
