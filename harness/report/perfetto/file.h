#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/fd.h"
#include "base/files.h"
#include "base/time.h"

namespace patlab::report::perfetto {

using Track = std::uint64_t;  // 0 is none.

struct Argument {
  struct Pointer {
    std::uint64_t address;
  };
  std::string_view name;
  std::variant<std::int64_t, std::uint64_t, double, Pointer, std::string> value;
};
using Arguments = std::span<const Argument>;

// One side of a switch. The default is the idle task.
struct Task {
  std::int32_t tid = 0;
  std::int32_t priority = 120;
  std::string comm = "swapper";
};

// The packets of a Perfetto trace. Events may come in any order, and before their track is described: the
// descriptions go to the front of the file. All text is made printable.
class File {
 public:
  explicit File(std::filesystem::path path);

  Track new_track() { return ++tracks_; }
  void describe(Track track, std::string_view name, Track parent = 0);
  void describe_thread(Track track, std::int32_t pid, std::int32_t tid, std::string_view name);
  void describe_process(std::int32_t pid, std::string_view name);

  // Slices of one track must not overlap. One without length becomes an instant.
  void slice(Track track, Span span, std::string_view name, Arguments arguments = {});

  // From these Perfetto makes its CPU tracks and its own thread states.
  void sched_switch(Nanos time, int cpu, const Task& prev, std::int64_t prev_state, const Task& next);
  void sched_waking(Nanos time, int cpu, std::int32_t waker, const Task& woken);

  // Until then there is nothing at the path.
  void finish();

 private:
  void flush();
  void describe_with(Track track, const auto& fill);
  void track_event(Nanos time, Track track, int type, std::string_view name, Arguments arguments);
  void ftrace_event(Nanos time, int cpu, std::int32_t tid, std::uint32_t kind, const auto& fill);

  std::filesystem::path path_;
  ScratchDir scratch_;
  Fd spool_;
  std::string descriptions_;
  std::string events_;
  std::vector<std::string> bundles_;  // By CPU.
  Track tracks_ = 0;
};

// Tracks of one name, as many as slices overlap. Perfetto draws them as one.
class Lanes {
 public:
  void add(File& file, std::string_view lanes_name, Track parent, Span span, std::string_view name,
           Arguments arguments = {});

 private:
  std::vector<std::pair<Track, Nanos>> lanes_;  // Each is free from that time on.
};

}  // namespace patlab::report::perfetto
