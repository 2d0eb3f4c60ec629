#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "trace/perf/header.h"

namespace patlab::trace::perf {

// A ring buffer page, as tracefs's header_page describes it.
inline constexpr std::string_view kPageLayout =
    "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
    "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
    "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
    "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

// Makes the records of a perf.data in pipe mode that holds tracepoints.
class Writer {
 public:
  struct Format {
    std::uint64_t id = 0;
    std::string system;
    std::string text;  // As in a format file.
  };
  struct Where {
    Nanos time = 0;
    std::uint32_t cpu = 0;
    std::int32_t pid = 0;
    std::int32_t tid = 0;
  };

  // Without a clock, times are on perf's own.
  void header(const std::vector<Format>& formats, const Source& source, std::optional<int> clock_id,
              int long_size = 8);
  void feature(Feature number, std::string_view content);
  void sample(std::uint64_t id, const Where& where, std::string_view raw,
              std::span<const std::uint64_t> user_frames = {});
  void comm(const Where& where, std::string_view name);
  void lost(const Where& where, std::uint64_t count);
  void end_round() { record(kRoundRecord, {}); }
  void record(std::uint32_t type, std::string_view body);

  bool with_callchains = false;  // Set before the header.
  std::string bytes;             // The caller may take them at any time.

 private:
  void side_band(std::uint32_t type, const Where& where);

  std::string body_;
};

// Appends the values as they are in memory.
template <class... Plain>
std::string& put(std::string& bytes, const Plain&... values) {
  std::array<char, (sizeof values + ...)> joined;
  char* end = joined.data();
  ((end = std::copy_n(reinterpret_cast<const char*>(&values), sizeof values, end)), ...);
  return bytes.append(joined.data(), joined.size());
}

}  // namespace patlab::trace::perf
