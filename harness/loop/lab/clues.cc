#include "loop/lab/clues.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace patlab::loop::lab {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::size_t kShortestAddress = 12;

std::string_view leading(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_first_not_of(characters));
}

// Takes an address from the front. Without "0x", only its length tells it from a number or a word.
std::optional<std::uint64_t> take_address(std::string_view& text) {
  const std::size_t prefix = text.starts_with("0x") ? 2 : 0;
  const std::string_view digits = leading(text.substr(prefix), kHexDigits);
  const bool decimal = leading(digits, kDigits) == digits && digits.size() != kShortestAddress;
  std::uint64_t address = 0;
  if (prefix == 0 && (digits.size() < kShortestAddress || decimal)) return std::nullopt;
  if (!absl::SimpleHexAtoi(std::string(digits), &address)) return std::nullopt;
  text.remove_prefix(prefix + digits.size());
  return address;
}

// A spreadsheet may have written 12345 as "12,345".
std::string take_number(std::string_view& text) {
  std::string number(leading(text, kDigits));
  text.remove_prefix(number.size());
  if (number.size() <= 2 && text.find_first_of(",.' ") == 0 && leading(text.substr(1), kDigits).size() == 3) {
    number += text.substr(1, 3);
    text.remove_prefix(4);
  }
  return number;
}

// What follows the 12000 of "12000.5 us", which is a measure and names nobody.
bool is_unit(std::string_view text) {
  constexpr std::array<std::string_view, 12> kUnits{"ns", "us",  "\u00b5s", "ms",  "s",  "bytes",
                                                    "kb", "kib", "mb",      "mib", "hz", "%"};
  if (text.starts_with('.') && !leading(text.substr(1), kDigits).empty())
    text.remove_prefix(1 + leading(text.substr(1), kDigits).size());
  text.remove_prefix(leading(text, " ").size());
  return std::ranges::count(kUnits, text.substr(0, text.find_first_of(" ,.;:)"))) > 0;
}

}  // namespace

Clues clues_in(std::string_view any_case) {
  const std::string lower = absl::AsciiStrToLower(std::string(any_case));
  Clues clues;
  for (std::string_view text = lower; !text.empty();) {
    if (const auto address = take_address(text)) {
      // Smaller ones are offsets, as in "app+0x40002f".
      if (*address > UINT32_MAX) clues.insert(fmt::format("{:#x}", *address));
    } else if (absl::ascii_isdigit(text.front())) {
      std::string number = take_number(text);
      std::string_view after = text.substr(std::min(text.find_first_not_of(" +"), text.size()));
      const bool has_offset =
          leading(text, " +").find('+') != std::string_view::npos && after.starts_with("0x");
      if (const auto offset = has_offset ? take_address(after) : std::nullopt) {
        if (*offset != 0 && sort_of(number) == Sort::kData) number += fmt::format("+{:#x}", *offset);
        text = after;
      }
      if (number.size() > 3 && !is_unit(text)) clues.insert(number);
    } else {
      text.remove_prefix(1);
    }
  }
  return clues;
}

std::optional<Sort> sort_of(const std::string& clue) {
  if (clue.starts_with("0x")) return Sort::kData;
  const auto* after = std::ranges::upper_bound(kFirstNumbers, std::strtoll(clue.c_str(), nullptr, 10));
  if (after == kFirstNumbers.begin() || after == kFirstNumbers.end()) return std::nullopt;
  return static_cast<Sort>(after - kFirstNumbers.begin() - 1);
}

}  // namespace patlab::loop::lab
