#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "report/html/document.h"
#include "report/html/observed.h"

namespace patlab::report {

// The picture of a run's own subject: its pattern, or its analysis. The twin may be null.
void add_run_picture(Page& page, const Run& run, const Observed& observed, const Observed* twin,
                     std::size_t detail);

void add_findings(Page& page, detect::Diagnosis diagnosis);

// Pictures first, beginning with a run's own; then the findings, the whole trace and the detectors. `run` is
// null for a user's trace.
Page trace_page(const std::string& title, const Run* run, const Observed& observed, const Observed* twin,
                const std::vector<Json>& analyses = {});

}  // namespace patlab::report
