#include "cli/option_tools.h"

#include <algorithm>

namespace patlab::cli {

Options without(Options options, std::initializer_list<std::string_view> names) {
  std::erase_if(options, [&](const Option& option) { return std::ranges::count(names, option.name) > 0; });
  return options;
}

Option& option_named(Options& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &Option::name);
  if (found == options.end()) fail("a command describes the option {}, which it does not have", name);
  return *found;
}

void refuse_given(const Options& options, std::string_view why) {
  const auto given = []<class T>(const T* value) { return *value != T{}; };
  for (const Option& option : options) {
    if (std::visit(given, option.target)) fail("{} {}", option.name, why);
  }
}

Nanos positive_seconds(double seconds, std::string_view option) {
  if (!(seconds >= 0.001 && seconds <= 1e7)) fail("{} must be from 0.001 to 10000000 seconds", option);
  return from_ms(seconds * 1000);
}

}  // namespace patlab::cli
