#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace patlab {

// "1 gap", "2 gaps"
inline std::string counted(std::integral auto count, std::string_view noun) {
  return (std::to_string(count) + ' ').append(noun).append(count == 1 ? "" : "s");
}

}  // namespace patlab
