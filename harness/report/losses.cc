#include "report/losses.h"

#include <fmt/core.h>

#include "base/plural.h"
#include "base/text.h"

namespace patlab::report {

std::string lost_events_text(const model::Losses& losses) {
  return fmt::format("{} events in {}",
                     losses.events > 0 ? std::to_string(losses.events) : "an unknown number of",
                     counted(losses.gaps, "gap"));
}

std::string losses_text(const model::Losses& losses, std::string_view consequence) {
  if (losses.gaps == 0) return {};
  return "\n" + wrapped("Lost: ", fmt::format("{}, between {} and {}. {}", lost_events_text(losses),
                                              format_timestamp(losses.span.begin),
                                              format_timestamp(losses.span.end), consequence));
}

}  // namespace patlab::report
