#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "judge/oracle.h"
#include "report/style.h"

namespace patlab::report {

// One round of a pattern that is being held.
struct Round {
  std::int64_t number = 0;
  Nanos elapsed = 0;
  bool cause = false;
  bool harm = false;  // The witness is within the induced case's bounds.
  judge::Values witness;
};

Json round_json(const Round& round);

// A table that grows by a line for each round, with a bar for the most telling witness.
class Rounds {
 public:
  Rounds(const judge::Case& on, const judge::Case& off, const Style& style);

  // The first comes with the headings.
  std::string text(const Round& round);

 private:
  std::string headings(const Round& first);

  Style style_;
  std::string opening_;
  std::string telling_;
  std::vector<std::string> others_;  // As many as fit.
  double full_bar_ = 0;
};

}  // namespace patlab::report
