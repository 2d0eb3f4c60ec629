#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cwchar>
#include <cwctype>
#include <numeric>

#include "base/error.h"
#include "base/spelling.h"
#include "base/wrapping.h"

namespace patlab {
namespace {

// These make a terminal show the text around them in another order.
bool sets_direction(wchar_t c) {
  return c == 0x061C || c == 0x200E || c == 0x200F || (c >= 0x202A && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069);
}

// The length of the printable character that starts the text, or 0.
std::size_t printable_prefix(std::string_view text) {
  if (absl::ascii_isascii(text[0])) return absl::ascii_isprint(text[0]) ? 1 : 0;
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(kUtf8);
  wchar_t character = 0;
  std::mbstate_t state{};
  const std::size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
  const bool shows = length <= text.size() && std::iswprint(character) != 0 && !sets_direction(character);
  uselocale(previous);
  return shows ? length : 0;
}

}  // namespace

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (absl::ascii_tolower(letter) != absl::ascii_tolower(b[j - 1]));
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = printable_prefix(text);
    if (length == 0) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    shown += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-+=:,./@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  return "'" + absl::StrReplaceAll(std::string(word), {{"'", "'\\''"}}) + "'";
}

std::string nearest_name(std::string_view word, const std::vector<std::string>& candidates) {
  // Someone who types part of a long name means that name, not a short unrelated one.
  const auto distance = [&](std::string_view name) {
    const bool part = word.size() >= 3 && name.find(word) != std::string_view::npos;
    const std::size_t edits = edit_distance(word.substr(0, 200), name);
    return std::pair(part ? 1 : edits, edits);
  };
  const auto nearest = std::ranges::min_element(candidates, {}, distance);
  return nearest == candidates.end() ? "" : *nearest;
}

std::string unknown_name(std::string_view kind, std::string_view word,
                         const std::vector<std::string>& known) {
  std::string message = fmt::format("unknown {} '{}'", kind, printable(word));
  if (known.empty()) return message;
  return fmt::format("{}; did you mean '{}'?", message, printable(nearest_name(word, known)));
}

std::pair<std::string, double> parse_assignment(std::string_view assignment) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(std::string(assignment), absl::MaxSplits('=', 1));
  double value = 0;
  if (!absl::SimpleAtod(parts.second, &value) || !std::isfinite(value)) {
    fail("'{}' is not of the form KEY=NUMBER", assignment);
  }
  return {std::string(absl::StripAsciiWhitespace(parts.first)), value};
}

std::string wrapped(std::string_view label, std::string_view paragraph) {
  return wrapped(label, paragraph, kUsualWidth);
}

std::string wrapped(std::string_view label, std::string_view paragraph, std::size_t width) {
  std::string text;
  std::string line(label);
  const std::vector<std::string> words =
      absl::StrSplit(std::string(paragraph), absl::ByAnyChar(" \n"), absl::SkipEmpty());
  for (const std::string& word : words) {
    if (line.size() > label.size() && line.size() + 1 + word.size() > width) {
      text += std::exchange(line, std::string(label.size(), ' ')) + '\n';
    }
    line += (line.size() > label.size() ? " " : "") + printable(word);
  }
  return text + line + '\n';
}

std::string format_number(double value) {
  return std::abs(value) >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

}  // namespace patlab
