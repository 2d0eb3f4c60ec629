#pragma once

#include <absl/strings/str_split.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "base/wrapping.h"

namespace patlab::report {

// A verdict's reason. After its first line come a console's or a program's last ones, kept as they are.
inline std::string reason_text(std::string_view label, const std::string& reason,
                               std::size_t width = kUsualWidth) {
  const std::vector<std::string> lines = absl::StrSplit(reason, '\n', absl::SkipEmpty());
  std::string text = wrapped(label, lines.empty() ? "" : lines.front(), width);
  for (std::size_t i = 1; i < lines.size(); ++i) text += "   | " + printable(lines[i]) + '\n';
  return text;
}

}  // namespace patlab::report
