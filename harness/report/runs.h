#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "judge/corpus.h"

namespace patlab::report {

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

}  // namespace patlab::report
