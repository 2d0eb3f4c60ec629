#pragma once

#include <cstdint>
#include <filesystem>

// Traces that no tracer wrote, of any size.
namespace patlab::testing {

// On each CPU some threads take turns: an interrupt wakes the next, and the one that ran goes to sleep. A
// turn is five events. Every format gets the same ones.
struct Scenario {
  std::uint64_t turns = 100;  // On each CPU.
  int cpus = 2;
  std::uint64_t turns_in_a_buffer = 2000;  // A CTF packet, or a CPU's part of a perf round.
  int threads = 8;                         // On each CPU.
  int frames = 0;                          // Of a user stack on each event, in CTF and perf.data.
  int locks = 8;                           // On each CPU, for write_locking().
  bool relay = false;  // CTF only: each thread wakes the next itself, after the interrupt.
};

void write_ctf(const Scenario& scenario, const std::filesystem::path& folder);
void write_perf(const Scenario& scenario, const std::filesystem::path& file, bool compressed = false);
void write_ftrace(const Scenario& scenario, const std::filesystem::path& file);
void write_trace_dat(const Scenario& scenario, const std::filesystem::path& file);

// A program's log as LTTng-UST would record it: each turn is five events of mostly strings.
void write_strings(const Scenario& scenario, const std::filesystem::path& folder);

// The scenario, and beside it the preload library's events: in each turn a wait, a hold and an allocation.
void write_locking(const Scenario& scenario, const std::filesystem::path& folder);

// Two events that use every kind of field, in CTF 1.8 or 2.
void write_every_field(int ctf_version, const std::filesystem::path& folder);

}  // namespace patlab::testing
