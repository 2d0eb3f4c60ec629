#pragma once

#include <array>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "record/plan.h"

namespace patlab::record {

// What a machine's tracers offer.
struct Abilities {
  std::set<std::string> lttng_tracepoints;  // Empty without LTTng's kernel tracer.
  bool lttng_user = false;
  bool perf = false;
  std::function<bool(const std::string&)> kernel_has;  // Of a tracepoint, by perf's name for it.
};

// A plan's events, each given to one tracer.
struct Division {
  std::vector<std::string> lttng_tracepoints;
  std::vector<std::string> lttng_syscalls;
  std::vector<std::string> lttng_user_events;
  std::vector<Plan::Tracepoint> perf_tracepoints;
  bool perf_samples = false;
  std::vector<std::string> left_out;

  bool uses_lttng_kernel() const { return !lttng_tracepoints.empty(); }
  bool uses_lttng() const { return uses_lttng_kernel() || !lttng_user_events.empty(); }
  bool uses_perf() const { return perf_samples || !perf_tracepoints.empty(); }
};

// LTTng gets what it can record, since its events are the cheaper ones, and perf the rest. Both get the
// marker.
Division divide(const Plan& plan, const Abilities& abilities);

// Both tracers name a call after the kernel's function, which for these is not its name in the table of
// calls.
std::string traced_name(const std::string& call);

// A marker is a call of setitimer() that arms nothing: both tracers see it, and programs hardly use its
// event. Its interval_sec is kMarkerTag and its interval's microseconds are its number.
inline constexpr const char* kMarkerTracepoint = "timer:itimer_state";
inline constexpr const char* kMarkerLttngName = "timer_itimer_state";
inline constexpr long kMarkerTag = 7'364'980;

// The size of each CPU's buffers.
struct Buffers {
  int lttng_subbuffers = 16;
  int lttng_subbuffer_kb = 512;
  int perf_kb = 4096;
};

// `perf record` and its options, but for the output file and what starts and stops it.
std::vector<std::string> perf_command(const Division& division, const Buffers& buffers, bool ring);

inline constexpr const char* kLttngChannel = "events";

// What LTTng tells of the threads and devices that were there before it started.
inline constexpr std::array kStateDumps = {"lttng_statedump_process_state", "lttng_statedump_block_device"};

}  // namespace patlab::record
