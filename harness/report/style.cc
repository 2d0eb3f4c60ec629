#include "report/style.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "base/text.h"
#include "base/wrapping.h"

namespace patlab::report {
namespace {

constexpr std::size_t kNarrowest = 60, kWidest = 120;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string locale = absl::AsciiStrToLower(variable(name));
    if (!locale.empty()) return absl::StrContains(locale, "utf-8") || absl::StrContains(locale, "utf8");
  }
  return false;
}

}  // namespace

Style Style::of_standard_output(std::string_view colour) {
  Style style{.unicode = locale_is_utf8()};
  winsize size{};
  const bool on_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
  std::size_t columns = 0;
  if (!absl::SimpleAtoi(variable("COLUMNS"), &columns)) columns = size.ws_col;
  if (columns > 0) style.width = std::clamp(columns, kNarrowest, kWidest);
  style.colour = colour == "always" || (colour == "auto" && on_terminal && variable("NO_COLOR").empty() &&
                                        variable("TERM") != "dumb");
  return style;
}

std::string Style::paint(Ink ink, std::string_view text) const {
  constexpr std::array kCodes{"", "1", "38;5;244", "38;5;208", "38;5;33"};
  if (!colour || ink == kPlain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[ink], text);
}

std::string Style::paragraph(std::string_view label, std::string_view text) const {
  return paint(kStrong, label) + wrapped(label, text, width).substr(label.size());
}

std::string Style::bar(double share, std::size_t cells) const {
  const auto full =
      static_cast<std::size_t>(std::lround(std::clamp(share, 0.0, 1.0) * static_cast<double>(cells)));
  std::string text;
  for (std::size_t i = 0; i < full; ++i) text += unicode ? "▇" : "#";
  return text + std::string(cells - full, ' ');
}

std::string fitted(std::string_view text, std::size_t width) {
  return fmt::format("{:<{}.{}}", printable(text), width, width);
}

}  // namespace patlab::report
