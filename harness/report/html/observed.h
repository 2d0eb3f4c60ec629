#pragma once

#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/survey.h"
#include "detect/diagnosis.h"
#include "report/runs.h"

namespace patlab::report {

// One trace, after the pass that feeds the detectors and the pictures.
struct Observed {
  std::string label;  // "Induced"
  detect::Diagnosis diagnosis;
  std::deque<analysis::Survey> hosts;
  Span window;                            // Pictures show this, and count time from its beginning.
  std::optional<judge::Planted> planted;  // For a run.
  std::uint64_t seed = 0;                 // A run's.

  // The first, if there is none of that name.
  const analysis::Survey& host(std::string_view name) const;
  // Milliseconds into the window, to a microsecond.
  double place(Nanos time) const { return std::round(to_ms(time - window.begin) * 1000) / 1000; }
};

Observed observe(const trace::Trace& trace, const detect::Settings& settings = {});
// No detector runs.
Observed observe_blindly(const trace::Trace& trace);

// `trace` is the run's.
Observed observe(const Run& run, const trace::Trace& trace, const detect::Settings& settings = {});
Observed observe(const Run& run, const detect::Settings& settings = {});
// If its seed is another, its window is moved so that the two onsets have the same place.
Observed observe_beside(const Observed& first, const Run& twin, const detect::Settings& settings = {});

}  // namespace patlab::report
