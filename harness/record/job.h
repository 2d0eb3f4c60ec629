#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "record/plan.h"

namespace patlab::record {

// One case to induce and record.
struct Job {
  std::string pattern;
  std::string variant;
  std::string form;
  std::uint64_t seed = 0;
  std::map<std::string, double> parameters;
  std::vector<std::string> modules;   // "NAME [PARAMETER=VALUE...]", ours or the kernel's.
  std::vector<std::string> programs;  // A missing module or program, or too few CPUs, skips the job.
  std::vector<std::string> tracers;   // So does a missing one of these: "lttng-kernel", "lttng-ust", "perf".
  int min_cpus = 1;
  Plan plan;
  Nanos deadline = 60 * kSecond;  // For the workload, from its start to its end.
  std::string with_json;          // The workload's "with": an array of what to run beside it, or empty.
  bool small_buffers = false;     // So small that a busy case loses events.
  std::string adaptation_json;    // An Adaptation to run beside the recording, or empty.
};

// One attempt at a job.
struct Take {
  enum Status { kDone, kSkipped, kBroken };

  Status status = kBroken;
  std::string reason;  // Of a skip or a break. After a panic or a hang it ends with the console's last lines.
  std::string truth_json;  // The workload's "truth" object.
  bool disturbed = false;
  // The part of the window that the worst-served virtual CPU spent waiting for a real one.
  double host_delay_share = 0;
};

// A program of the user's to run, or a time to wait, with or without a recording.
struct Errand {
  std::vector<std::string> argv;  // Empty to wait: for `pid` to end, for `duration`, or for Ctrl-C.
  std::string directory;
  std::map<std::string, std::string> environment;
  std::vector<std::string> modules;
  std::optional<Plan> plan;  // Nothing is recorded without one.
  bool preload = false;
  bool snapshot = false;
  int output_fd = 1;  // Which of patlab's descriptors gets the program's standard output.
  std::int64_t pid = 0;
  Nanos duration = 0;           // 0 for no limit. A program that outlasts it is ended.
  std::string adaptation_json;  // An Adaptation to run in place of a recording, or empty.
};

void to_json(Json& json, const Job& job);
void from_json(const Json& json, Job& job);
void to_json(Json& json, const Errand& errand);
void from_json(const Json& json, Errand& errand);

}  // namespace patlab::record
