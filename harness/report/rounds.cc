#include "report/rounds.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "loop/twins.h"
#include "report/check.h"

namespace patlab::report {
namespace {

constexpr std::size_t kBar = 16;

std::string cell(const std::string& column, const std::string& text) {
  return fmt::format("  {:>{}}", text, std::max<std::size_t>(column.size(), 7));
}

}  // namespace

Json round_json(const Round& round) {
  return {{"round", round.number},
          {"elapsed_ns", round.elapsed},
          {"cause", round.cause},
          {"harm", round.harm},
          {"witness", round.witness}};
}

Rounds::Rounds(const judge::Case& on, const judge::Case& off, const Style& style)
    : style_(style),
      opening_(style.paint(Style::kStrong, on.pattern) + '\n' + style.paragraph("On   ", on.about) +
               style.paragraph("Off  ", off.about)),
      telling_(loop::telling_witness(on, off)) {
  // So that the bar has room for the side that has not been seen yet.
  for (const judge::Case* side : {&on, &off}) {
    for (const judge::WitnessBound& bound : side->witness) {
      if (bound.name == telling_) full_bar_ = std::max(full_bar_, 1.5 * bound.min.value_or(0));
    }
  }
}

std::string Rounds::headings(const Round& first) {
  std::string line = " TIME  CAUSE" + cell(telling_, telling_) + std::string(kBar + 1, ' ');
  for (const auto& [name, value] : first.witness) {
    if (name == telling_ || line.size() + cell(name, name).size() > style_.width) continue;
    others_.push_back(name);
    line += cell(name, name);
  }
  absl::StripTrailingAsciiWhitespace(&line);
  return opening_ + '\n' + style_.paint(Style::kStrong, printable(line)) + '\n';
}

std::string Rounds::text(const Round& round) {
  const std::string above = round.number == 1 ? headings(round) : "";
  const auto value_of = [&](const std::string& name) {
    return round.witness.contains(name) ? round.witness.at(name) : 0;
  };
  const double telling = value_of(telling_);
  full_bar_ = std::max(full_bar_, telling);
  std::string line =
      fmt::format("{:>5}  {:<5}", minutes_and_seconds(round.elapsed), round.cause ? "on" : "off");
  line += style_.paint(
      round.harm ? Style::kHarm : Style::kHealth,
      cell(telling_, format_number(telling)) + ' ' + style_.bar(ratio(telling, full_bar_), kBar));
  for (const std::string& name : others_) line += cell(name, format_number(value_of(name)));
  absl::StripTrailingAsciiWhitespace(&line);
  return above + line + '\n';
}

}  // namespace patlab::report
