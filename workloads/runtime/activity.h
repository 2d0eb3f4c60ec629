#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace patlab::workloads {

// Times are on CLOCK_MONOTONIC.
void sleep_until(Nanos time);
void sleep_for(Nanos duration);

// A few hundred instructions of arithmetic for each round.
void compute(std::int64_t rounds);
// Both return the rounds done. The second counts this thread's CPU time, so preemption stretches it.
std::int64_t compute_until(Nanos time);
std::int64_t compute_for(Nanos cpu_time);

Nanos thread_cpu_time();
// How often the calling thread has gone to sleep.
long voluntary_switches();

// A thread's totals from /proc/TID/schedstat. 0 is the calling thread.
struct Schedstat {
  Nanos running = 0;
  Nanos waiting = 0;  // Runnable, but not on a CPU.
  std::int64_t slices = 0;
};
Schedstat schedstat(int tid = 0);

// The length that so many tenths of them stay below, or 0 if there is none.
Nanos decile(std::vector<Nanos> lengths, int tenths);

// The number after `key` in a file of "key value" or "key: value" lines, such as /proc/vmstat.
std::int64_t read_counter(const std::filesystem::path& file, std::string_view key);

}  // namespace patlab::workloads
