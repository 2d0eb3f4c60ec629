#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/json.h"
#include "report/html/observed.h"

namespace patlab::report {

// How many cells a chart may take, which sets the size of a page.
inline constexpr std::size_t kFullDetail = 16'000;

// The pattern's picture, of its most harmful finding. Without one, of whom a run's truth names. The twin may
// be null. Null if there is nothing to draw.
Json pattern_picture(const std::string& pattern, const Observed& run, const Observed* twin,
                     std::size_t detail);

// The busiest threads, the CPUs and every gauge of one host, with the findings marked.
Json overview_picture(const Observed& run, const analysis::Survey& host, std::size_t detail);

// A picture with no charts yet, of one run or of none.
Json blank_picture(std::string_view id, std::string_view title, std::string_view subtitle);
// Gives it an axis in milliseconds.
void set_time_axis(Json& picture, double length_ms, std::string_view label = "Time");
// An axis with some room round these values, logarithmic if they are far apart.
Json value_axis(std::string_view label, double low, double high);

}  // namespace patlab::report
