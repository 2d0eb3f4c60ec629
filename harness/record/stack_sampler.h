#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/time.h"

namespace patlab::record {

// Snapshots of one program's stacks, straight from perf's kernel interface: at a fixed step of each thread's
// CPU time, and whenever it leaves a CPU. Threads and processes that it starts are included.
class StackSampler {
 public:
  // The registers in a snapshot that is to be unwound: all of x86-64's but four segments.
  static constexpr std::uint64_t kRegisters = 0xff0fff;

  struct Record {
    perf_event_header header;
    Nanos time;
    std::int32_t cpu;
    std::string_view body;  // Valid until the next is taken.
  };

  // With a pid of 0, of the programs that the calling thread starts from now on.
  StackSampler(std::int64_t pid, Nanos snapshot, bool frame_pointers);
  ~StackSampler();

  // Those that were running already.
  const std::vector<std::int64_t>& processes() const { return processes_; }

  // The oldest record from before that time.
  std::optional<Record> take(Nanos before);

 private:
  class Ring;

  void attach_to_family(std::int64_t pid, const perf_event_attr& clock);
  void attach(std::int64_t tid, const perf_event_attr& clock);

  std::vector<std::int64_t> processes_;
  std::vector<Fd> events_;
  std::vector<std::unique_ptr<Ring>> rings_;  // By CPU.
  Ring* taken_from_ = nullptr;
};

}  // namespace patlab::record
