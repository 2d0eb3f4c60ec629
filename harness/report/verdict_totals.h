#pragma once

#include <fmt/core.h>

#include <string>

#include "judge/verdict.h"

namespace patlab::report {

// Of a check or a validation: "3 PASS, 1 FAIL, 0 SKIP, 0 BROKEN".
std::string verdict_totals(const auto& result) {
  using enum judge::Verdict;
  return fmt::format("{} PASS, {} FAIL, {} SKIP, {} BROKEN", result.count(kPass), result.count(kFail),
                     result.count(kSkip), result.count(kBroken));
}

}  // namespace patlab::report
