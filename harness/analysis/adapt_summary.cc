#include "analysis/adapt_summary.h"

#include <algorithm>

namespace patlab::analysis {
namespace fs = std::filesystem;

AdaptSummary AdaptSummary::read(const fs::path& log) {
  AdaptSummary summary;
  read_adapt_log(
      log, [&](const AdaptHead& head) { summary.head = head; },
      [&](const AdaptStep& step) { summary.add(step); },
      [&](const AdaptCapture& capture) { summary.captures.push_back(capture); });
  return summary;
}

void AdaptSummary::add(const AdaptStep& step) {
  if (periods++ == 0) span.begin = step.end - head.profile.period;
  span.end = step.end;
  periods_on += open.empty() ? 0 : 1;
  readings.resize(step.points.size());
  for (std::size_t i = 0; i < readings.size(); ++i)
    readings[i] += step.points[i].reading.value_or(0) > 0 ? 1 : 0;
  for (const AdaptSwitch& change : step.switches) {
    const auto known =
        std::ranges::find(open, change.series, [&](std::size_t i) { return episodes[i].series; });
    if (change.on && known == open.end()) {
      open.push_back(episodes.size());
      const auto& band = step.points[change.series].band;
      episodes.push_back({.series = change.series,
                          .on = step.end,
                          .why_on = change.reason,
                          .usual = band ? band->forecast : 0});
    } else if (!change.on && known != open.end()) {
      episodes[*known].off = step.end;
      episodes[*known].why_off = change.reason;
      open.erase(known);
    }
  }
  for (const std::size_t i : open)
    episodes[i].peak = std::max(episodes[i].peak, step.points[episodes[i].series].reading.value_or(0));
  for (const std::string& reason : step.stale) stale.push_back({step.end, reason});
}

std::uintmax_t bytes_written(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename() == "symbols") continue;
    bytes += entry.is_directory() ? bytes_written(entry.path()) : entry.file_size();
  }
  return bytes;
}

}  // namespace patlab::analysis
