#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <type_traits>

#include "base/error.h"
#include "base/time.h"
#include "cli/command.h"

namespace patlab::cli {

// For a command that takes a shared group of options in a way of its own.
Options without(Options options, std::initializer_list<std::string_view> names);
Option& option_named(Options& options, std::string_view name);

// Throws if any of them was given. `why` follows its name.
void refuse_given(const Options& options, std::string_view why);

// The value of an option. Throws if it is out of range.
template <class T>
T in_range(T value, std::type_identity_t<T> least, std::type_identity_t<T> most, std::string_view option) {
  if (!(value >= least && value <= most))
    fail("{} must be from {} to {}, not {}", option, least, most, value);
  return value;
}

// The same, or `usual` if it was not given.
template <class T>
T in_range(std::optional<T> given, T usual, T least, T most, std::string_view option) {
  return given ? in_range(*given, least, most, option) : usual;
}

// From a number of seconds given to `option`, which has to be above zero.
Nanos positive_seconds(double seconds, std::string_view option);

}  // namespace patlab::cli
