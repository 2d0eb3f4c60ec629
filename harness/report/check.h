#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/json_fwd.h"
#include "loop/check.h"

namespace patlab::report {

// The command line that runs one case again.
using Reproducer = std::function<std::string(const loop::CaseResult&)>;

// The matrix, the verdicts with their signals, each case that did not pass, and the totals.
std::string check_text(const loop::CheckResult& check, const judge::Oracles& oracles,
                       const Reproducer& reproduce);

// Its name, or "no harm" where a sweep went below harm on purpose, and a verdict means nothing.
std::string verdict_of(const loop::CaseResult& result);

// "PASS 0.52", and what that number is for a pattern or an analysis.
std::string verdict_cell(const loop::CaseResult& result);
std::string signal_name(const std::string& subject);

// Which detector said what on which pattern's runs.
std::string matrix_text(const loop::CheckResult& check, const judge::Oracles& oracles);

inline constexpr int kCheckFormat = 1;
Json check_json(const loop::CheckResult& check, const Reproducer& reproduce);
// Adds a stored result's cases to `check`, and their commands to `reproducers` under pattern + label.
void add_check_json(loop::CheckResult& check, const Json& json,
                    std::map<std::string, std::string>& reproducers);

std::string check_junit(const loop::CheckResult& check, const Reproducer& reproduce);

// "4:05"
std::string minutes_and_seconds(Nanos duration);

}  // namespace patlab::report
