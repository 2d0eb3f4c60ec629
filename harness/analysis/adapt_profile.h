#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "base/time.h"

namespace patlab::analysis {

enum class CallKind : std::uint8_t { kFunction, kSyscall, kDriver };
inline constexpr std::array kCallKinds{"function", "syscall", "driver"};

// What a reading is: the mean length of a period's calls, or, for calls too short for snapshots to time,
// their milliseconds in each second.
enum class Measure : std::uint8_t { kDuration, kLoad };
inline constexpr std::array kMeasures{"duration", "load"};

// A parent and its child, whose calls give one reading in each period.
struct Series {
  std::string parent;
  std::string child;
  CallKind kind = CallKind::kFunction;
  Measure measure = Measure::kDuration;
  double baseline_ms = 0;  // The usual reading; 0 if it is to be taken from the first readings.
  double spread = 0;       // The standard deviation of the readings' logarithms.
  std::int64_t calls = 0;  // Seen while learning.
  double variation = 0;    // The coefficient of variation of their lengths.

  // What to trace beyond the detectors' events while it is switched on.
  std::string probe;   // The child's symbol, in `binary` or else in the kernel. Empty for none.
  std::string binary;  // The file that holds a function.
  std::string build_id;
  std::vector<std::string> syscalls;
  std::vector<std::string> tracepoints;  // By LTTng's names.

  std::string name() const { return parent + " > " + child; }
  const char* unit() const { return measure == Measure::kDuration ? "ms" : "ms/s"; }
  bool operator==(const Series&) const = default;
};

// What `adapt` follows in one program.
struct Profile {
  Nanos snapshot = kMillisecond;  // CPU time between two snapshots of a thread's stack.
  Nanos period = 250 * kMillisecond;
  bool frame_pointers = false;  // Else stacks are copied and unwound.
  std::int64_t pairs_seen = 0;
  std::vector<Series> series;

  bool operator==(const Profile&) const = default;
};

void to_json(Json& json, const Profile& profile);
void from_json(const Json& json, Profile& profile);

}  // namespace patlab::analysis
