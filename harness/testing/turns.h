#pragma once

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/fd.h"
#include "testing/synthetic.h"
#include "trace/perf/writer.h"

// The events of a Scenario, for the writers of each format.
namespace patlab::testing::turns {

namespace fs = std::filesystem;
using trace::perf::put;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using Name = std::array<char, 16>;

enum Kind : U32 { kIrqEntry, kWaking, kWakeup, kIrqExit, kSwitch, kKinds };
inline constexpr const char* kNames[] = {"irq_handler_entry", "sched_waking", "sched_wakeup",
                                         "irq_handler_exit", "sched_switch"};
inline constexpr Nanos kTurn = 100 * kMicrosecond;

struct Step {
  Kind kind;
  Nanos time;
  int cpu;
  int running;
  int next;
};

inline Nanos start_of(U64 turn) { return 100 * kSecond + static_cast<Nanos>(turn) * kTurn; }

// Times are whole microseconds, as in ftrace's text, and uneven, so that the CPUs interleave.
inline Step step(const Scenario& scenario, U64 turn, int cpu, U32 kind) {
  const U64 jitter = ((turn * kKinds + kind) * 2654435761U + cpu * 40503U) * 0x9E3779B97F4A7C15 >> 60;
  const auto thread = [&](U64 at) {
    return 1000 + cpu * scenario.threads + static_cast<int>(at % scenario.threads);
  };
  return {static_cast<Kind>(kind), start_of(turn) + static_cast<Nanos>(20 * kind + jitter) * kMicrosecond,
          cpu, thread(turn), thread(turn + 1)};
}

inline Name name_of(int tid) {
  Name name{};
  fmt::format_to_n(name.data(), name.size() - 1, "job {}", tid);
  return name;
}

// Three of the frames vary with the turn.
inline std::vector<U64> stack_of(const Scenario& scenario, U64 turn) {
  const std::array<U64, 5> moves = {0, 0, turn % 7, turn % 5, turn % 3};
  std::vector<U64> frames(scenario.frames);
  for (std::size_t i = 0; i < frames.size(); ++i)
    frames[i] = 0x1000 * (i + 1) + (i < moves.size() ? moves[i] : 0);
  return frames;
}

// Calls on_buffer(cpu, first turn, end turn), as the buffers would fill.
void each_buffer(const Scenario& scenario, const auto& on_buffer) {
  for (U64 first = 0; first < scenario.turns; first += scenario.turns_in_a_buffer) {
    for (int cpu = 0; cpu < scenario.cpus; ++cpu)
      on_buffer(cpu, first, std::min(scenario.turns, first + scenario.turns_in_a_buffer));
  }
}

inline void append(const fs::path& file, std::string_view bytes) {
  write_all(Fd::open(file, O_WRONLY | O_CREAT | O_APPEND).get(), bytes, file.native());
}

// LTTng's priorities are the kernel's minus 100.
inline void put_payload(std::string& out, const Step& at, bool lttng) {
  const int prio = lttng ? 20 : 120;
  constexpr U32 kNameAt16 = 5 << 16 | 16;
  switch (at.kind) {
    case kIrqEntry: lttng ? put(out, 24, "eth0") : put(out, 24, kNameAt16, "eth0"); break;
    case kIrqExit: put(out, 24, 1); break;
    case kSwitch:
      put(out, name_of(at.running), at.running, prio, U64{1}, name_of(at.next), at.next, prio);
      break;
    default: put(out, name_of(at.next), at.next, prio, at.cpu); break;
  }
}

}  // namespace patlab::testing::turns
