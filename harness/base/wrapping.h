#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace patlab {

inline constexpr std::size_t kUsualWidth = 100;

// As wrapped() in text.h, for a terminal of a known width.
std::string wrapped(std::string_view label, std::string_view paragraph, std::size_t width);

}  // namespace patlab
