#pragma once

#include <string>
#include <string_view>

#include "model/losses.h"

namespace patlab::report {

// "40 events in 2 gaps"
std::string lost_events_text(const model::Losses& losses);

// A closing paragraph that ends in what the losses mean for this report. Empty without losses.
std::string losses_text(const model::Losses& losses, std::string_view consequence);

}  // namespace patlab::report
