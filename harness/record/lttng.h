#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "base/process.h"
#include "record/settings.h"

struct lttng_destruction_handle;

namespace patlab::record {

// The machine's session daemon. One that is not running is started, and then ends with this object.
class LttngDaemon {
 public:
  explicit LttngDaemon(const Settings& settings);
  LttngDaemon(const LttngDaemon&) = delete;
  LttngDaemon& operator=(const LttngDaemon&) = delete;
  ~LttngDaemon();

  bool running() const { return running_; }

  // Empty without the kernel tracer, or the right to use it.
  std::set<std::string> kernel_tracepoints() const;

  // Ending a session takes half a second, mostly of waiting, so the next can be set up meanwhile.
  void begin_ending(const std::string& session);
  void finish_ending();

 private:
  std::optional<Process> ours_;
  lttng_destruction_handle* ending_ = nullptr;
  bool running_ = false;
};

// A kernel event that can be switched while a session records.
struct LttngEvent {
  enum class Kind { kTracepoint, kSyscall, kKernelFunction, kUserFunction };

  Kind kind = Kind::kTracepoint;
  std::string name;    // A function's is its symbol.
  std::string binary;  // Of a user function.

  auto operator<=>(const LttngEvent&) const = default;
};

// A recording session under a name of its own. No other session is ever touched.
class LttngSession {
 public:
  // Allocates the buffers, and records nothing yet.
  LttngSession(const Division& division, const Settings& settings, const std::filesystem::path& folder);

  // Returns once the tracers record and the kernel's state has been dumped.
  void start();
  void stop();

  // Throws if LTTng refuses. What the session was made with stays on.
  void enable(const LttngEvent& event);
  void disable(const LttngEvent& event);

  // Copies what a ring holds to a new folder below the session's, and goes on recording.
  void save_ring();

  // Returns once everything is in the folder.
  void finish(LttngDaemon& daemon, const Deadline& deadline);

 private:
  struct Name {
    std::string text;
    ~Name();
  };

  bool is_fixed(const LttngEvent& event) const;
  void enable_kernel(const Division& division, const Buffers& buffers);
  void enable_user(const Division& division, const Buffers& buffers);

  Name name_;
  bool ring_;
  std::set<LttngEvent> fixed_;
};

}  // namespace patlab::record
