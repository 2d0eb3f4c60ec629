#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loop/runner.h"
#include "report/html/observed.h"

namespace patlab::report {

// A run and its control, if it has one, read once for both the terminal's picture and the report.
class Exhibit {
 public:
  // The first run must have been diagnosed.
  Exhibit(const std::vector<loop::CaseResult>& runs, const detect::Settings& settings);

  // Null for an analysis.
  Json picture() const;
  std::string html() const;

 private:
  Run run_;
  Observed observed_;
  std::optional<Observed> twin_;
};

}  // namespace patlab::report
