#include "record/division.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace patlab::record {
namespace {

constexpr int kSamplesPerSecond = 199;  // Prime, so that it does not keep step with periodic work.

bool is_syscall(const Plan::Tracepoint& tracepoint) {
  return tracepoint.name.find("syscalls:") != std::string::npos;
}

std::string syscall_event(const char* edge, const std::string& call) {
  return call == "*" ? fmt::format("raw_syscalls:sys_{}", edge)
                     : fmt::format("syscalls:sys_{}_{}", edge, traced_name(call));
}

std::vector<Plan::Tracepoint> stack_points_of(const Plan& plan) {
  std::vector<Plan::Tracepoint> points;
  for (const Plan::Tracepoint& point : plan.stack_points) {
    if (!is_syscall(point)) {
      points.push_back(point);
      continue;
    }
    for (const std::string& call : plan.syscalls)
      points.push_back({.name = syscall_event("enter", call), .unwound = true});
  }
  return points;
}

const char* call_graph_of(const Plan::Tracepoint& tracepoint) {
  return tracepoint.unwound  ? "/call-graph=dwarf,stack-size=8192/"
         : tracepoint.stacks ? "/call-graph=fp/"
                             : "";
}

}  // namespace

std::string traced_name(const std::string& call) {
  static const std::map<std::string, std::string> kRenamed{{"fstat", "newfstat"},      {"lstat", "newlstat"},
                                                           {"sendfile", "sendfile64"}, {"stat", "newstat"},
                                                           {"umount2", "umount"},      {"uname", "newuname"}};
  const auto renamed = kRenamed.find(call);
  return renamed != kRenamed.end() ? renamed->second : call;
}

Division divide(const Plan& plan, const Abilities& abilities) {
  Division division;
  const bool lttng_kernel = !abilities.lttng_tracepoints.empty();
  const auto to_perf = [&](const Plan::Tracepoint& tracepoint) {
    if (abilities.perf && abilities.kernel_has(tracepoint.name)) {
      division.perf_tracepoints.push_back(tracepoint);
    } else {
      division.left_out.push_back(tracepoint.name);
    }
  };

  for (const Plan::Tracepoint& tracepoint : plan.tracepoints) {
    const bool needs_perf = tracepoint.stacks && abilities.perf;
    if (!needs_perf && abilities.lttng_tracepoints.contains(tracepoint.lttng)) {
      division.lttng_tracepoints.push_back(tracepoint.lttng);
    } else {
      to_perf(tracepoint);
    }
  }

  for (const std::string& call : plan.syscalls) {
    if (lttng_kernel) {
      division.lttng_syscalls.push_back(traced_name(call));
      continue;
    }
    for (const char* edge : {"enter", "exit"}) to_perf({syscall_event(edge, call)});
  }

  for (const Plan::Tracepoint& point : stack_points_of(plan)) {
    const auto recorded = std::ranges::find(division.perf_tracepoints, point.name, &Plan::Tracepoint::name);
    if (recorded != division.perf_tracepoints.end()) {
      recorded->unwound = true;
    } else if (std::ranges::count(division.left_out, point.name) == 0) {
      to_perf(point);
    }
  }

  auto& user_events = abilities.lttng_user ? division.lttng_user_events : division.left_out;
  user_events.insert(user_events.end(), plan.user_events.begin(), plan.user_events.end());
  // Which programs and libraries their addresses are in.
  for (const char* name : {"lttng_ust_statedump:bin_info", "lttng_ust_statedump:build_id",
                           "lttng_ust_lib:load", "lttng_ust_lib:build_id"}) {
    if (!division.lttng_user_events.empty() && std::ranges::count(user_events, name) == 0)
      user_events.emplace_back(name);
  }

  division.perf_samples = plan.samples && abilities.perf;
  if (plan.samples && !abilities.perf) division.left_out.emplace_back("cpu-clock");

  for (const char* name : {kStateDumps[0], kStateDumps[1], kMarkerLttngName}) {
    if (abilities.lttng_tracepoints.contains(name) &&
        std::ranges::count(division.lttng_tracepoints, name) == 0) {
      division.lttng_tracepoints.emplace_back(name);
    }
  }
  if (abilities.perf && abilities.kernel_has(kMarkerTracepoint)) {
    to_perf({.name = kMarkerTracepoint, .filter = fmt::format("interval_sec == {}", kMarkerTag)});
  }
  return division;
}

std::vector<std::string> perf_command(const Division& division, const Buffers& buffers, bool ring) {
  std::vector<std::string> words = {"perf",
                                    "record",
                                    "--all-cpus",
                                    "--clockid=CLOCK_MONOTONIC",
                                    "--no-buildid",
                                    "--no-buildid-cache",
                                    "--buildid-mmap",
                                    "--no-bpf-event",
                                    fmt::format("--mmap-pages={}K", buffers.perf_kb)};
  if (ring) words.emplace_back("--overwrite");
  for (const Plan::Tracepoint& tracepoint : division.perf_tracepoints) {
    words.push_back(fmt::format("--event={}{}", tracepoint.name, call_graph_of(tracepoint)));
    if (!tracepoint.filter.empty()) words.push_back("--filter=" + tracepoint.filter);
    // Or each write of the trace would give perf more to write.
    if (is_syscall(tracepoint)) words.emplace_back("--exclude-perf");
  }
  if (division.perf_samples)
    words.push_back(fmt::format("--event=cpu-clock/freq={},call-graph=fp/", kSamplesPerSecond));
  return words;
}

}  // namespace patlab::record
