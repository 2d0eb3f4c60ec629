#pragma once

#include <cmath>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/survey.h"
#include "detect/diagnosis.h"
#include "judge/corpus.h"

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

// A recording of a case, in a run folder or unpacked from the corpus.
struct Run {
  std::filesystem::path trace;
  judge::Planted planted;
  std::uint64_t seed = 0;  // 0 if it is not known.

  std::string title() const { return planted.what.pattern + " " + planted.what.label(); }
};

bool is_run_folder(const std::filesystem::path& folder);
Run read_run(const std::filesystem::path& folder);
// It lasts as long as the corpus does.
Run unpack_run(const judge::Corpus& corpus, const judge::Case& wanted);

// The control among the folders beside this run's, or within it.
std::optional<Run> find_control(const std::filesystem::path& folder);
std::optional<Run> unpack_control(const judge::Corpus& corpus, const judge::Case& twin);

// `trace` is the run's.
Observed observe(const Run& run, const trace::Trace& trace, const detect::Settings& settings = {});
Observed observe(const Run& run, const detect::Settings& settings = {});
// If its seed is another, its window is moved so that the two onsets have the same place.
Observed observe_beside(const Observed& first, const Run& twin, const detect::Settings& settings = {});

}  // namespace patlab::report
