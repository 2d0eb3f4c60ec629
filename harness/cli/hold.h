#pragma once

#include <cstdint>

#include "loop/runner.h"
#include "loop/twins.h"
#include "report/style.h"

namespace patlab::cli {

struct Holding {
  std::uint64_t seed = 0;
  std::int64_t rounds = 0;
  bool json = false;
  report::Style style;
};

// Runs untraced rounds of one twin or the other, as the keyboard says, and prints each round's witness.
// Returns the exit status.
int hold(const judge::Oracles& oracles, loop::Runner& runner, loop::Twins twins, const Holding& how);

}  // namespace patlab::cli
