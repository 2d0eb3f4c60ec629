#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "base/party.h"
#include "base/time.h"
#include "loop/lab/clues.h"

namespace patlab::loop::lab {

inline constexpr std::string_view kHealthy = "none";

// The answer for one student's copy of one run.
struct Solution {
  std::string run;                      // Its name in the corpus.
  std::string about;                    // What its inducer did.
  std::string pattern;                  // Or kHealthy.
  std::vector<std::string> also_right;  // Patterns that the oracles say may be in it too.
  std::optional<Span> span;             // On the copy's clock, as is `start`.
  Nanos start = 0;
  std::vector<Party> culprits;
  std::vector<Party> victims;
  Clues accepted;   // Each names a culprit.
  Clues tolerated;  // May be named beside one.
};

struct Key {
  std::uint64_t seed = 0;
  std::vector<std::vector<Solution>> students;  // Students and traces count from 1.
};

Json key_json(const Key& key);
Key read_key(const std::filesystem::path& file);

// "student-07", as wide as the last student's number.
std::string student_name(std::size_t index, std::size_t students);
std::string trace_name(std::size_t index);

}  // namespace patlab::loop::lab
