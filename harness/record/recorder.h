#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "record/function_probes.h"
#include "record/lttng.h"
#include "record/perf.h"

namespace patlab::record {

// The tracers of the machine that this runs on. Serves any number of recordings.
class Tracers {
 public:
  explicit Tracers(const Settings& settings);

  const Abilities& abilities() const { return abilities_; }
  LttngDaemon& daemon() { return daemon_; }

 private:
  LttngDaemon daemon_;
  Abilities abilities_;
};

// One recording by both tracers, into `folder`/lttng and `folder`/perf.data.
class Recorder {
 public:
  // Returns with all buffers allocated, so that a workload may then take the memory that is left.
  Recorder(Tracers& tracers, const Plan& plan, const Settings& settings, const std::filesystem::path& folder);

  // The window opens after both tracers have confirmed that they run, and closes before either stops.
  void start();
  void stop();

  // Null if LTTng records none of it.
  LttngSession* lttng() { return lttng_ ? &*lttng_ : nullptr; }

  // Waits for the files. Returns what recording.json says of the tracers and the window.
  Json finish();

 private:
  LttngDaemon& daemon_;
  Division division_;
  FunctionProbes function_probes_;  // Outlives perf, which holds them.
  bool ring_;
  std::optional<PerfSession> perf_;
  std::optional<LttngSession> lttng_;
  Span begin_marker_;
  Span end_marker_;
};

}  // namespace patlab::record
