#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/adapt_log.h"

namespace patlab::analysis {

// Where a case of an oracle keeps its adaptive run. Readers of traces pass over such names, so the case's
// own recording is read without it.
inline constexpr const char* kAdaptiveFolder = ".adaptive";

// A decision log without its readings.
struct AdaptSummary {
  // One series, from when it was switched on.
  struct Episode {
    std::size_t series = 0;
    Nanos on = 0;
    std::string why_on;
    std::optional<Nanos> off;  // None if it was still on at the end.
    std::string why_off;
    double usual = 0;  // Its forecast when it went on.
    double peak = 0;   // Its highest reading while on.
  };
  struct Staleness {
    Nanos time = 0;
    std::string reason;
  };

  static AdaptSummary read(const std::filesystem::path& log);

  void add(const AdaptStep& step);

  AdaptHead head;
  Span span;
  std::int64_t periods = 0;
  std::int64_t periods_on = 0;
  std::vector<Episode> episodes;  // By when they went on.
  std::vector<Staleness> stale;
  std::vector<AdaptCapture> captures;
  std::vector<std::int64_t> readings;  // For each series, the periods in which it was called.
  std::vector<std::size_t> open;       // The episodes that are still on.
};

// What the tracers and the log wrote into a folder: all but its copies of symbols.
std::uintmax_t bytes_written(const std::filesystem::path& folder);

}  // namespace patlab::analysis
