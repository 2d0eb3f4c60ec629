#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

// Within a trace each new id and name is a number that nothing else has, and its size tells its kind. So an
// answer can be marked by its numbers and addresses alone, however it is worded.
namespace patlab::loop::lab {

enum class Sort : std::uint8_t { kFunction, kTask, kPort, kDisk, kData };

// Where each sort's numbers begin, and where the last's end.
inline constexpr std::array<std::int64_t, 6> kFirstNumbers{1000, 10000, 40000, 60000, 70000, 80000};

// "12345" for task-12345, "0x7f00" for an address, "70123+0x78" for a place within a variable.
using Clues = std::set<std::string>;

Clues clues_in(std::string_view text);
std::optional<Sort> sort_of(const std::string& clue);

}  // namespace patlab::loop::lab
