#include "report/sketch.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "base/time.h"
#include "report/lane_glyphs.h"
#include "report/raster.h"

namespace patlab::report {
namespace {

constexpr std::size_t kSideWidth = 10, kLabelWidth = 19, kWidestLabel = 30, kValueWidth = 8;
constexpr std::size_t kMostSeries = 3, kMostRows = 6, kMostBars = 2;

using Glyph = Style::Glyph;
constexpr Glyph kNothing{"·", "."}, kSpan{"━", "="};
// None is a full block, which would run into the row above.
constexpr std::array<Glyph, 8> kHeights{
    {{"▁", "_"}, {"▂", ","}, {"▂", "-"}, {"▃", "~"}, {"▄", "="}, {"▅", "+"}, {"▆", "*"}, {"▇", "#"}}};

// Drops namespaces, and then words from the front.
std::string short_label(std::string label, std::size_t width) {
  if (const auto first = label.find("::"); first != std::string::npos) {
    const std::size_t word = label.rfind(' ', first) + 1;
    label.erase(word, label.rfind("::") + 2 - word);
  }
  while (label.size() > width && label.find(' ') != std::string::npos) label.erase(0, label.find(' ') + 1);
  return fitted(label, width);
}

// With its note, if that is as short as a priority.
std::string lane_label(const Json& row) {
  const std::string label = row.at("label"), note = row.value("note", "");
  return note.empty() || label.size() + note.size() + 1 >= kWidestLabel ? label : label + ' ' + note;
}

std::size_t label_width(const Json& charts) {
  std::size_t width = kLabelWidth;
  for (const Json& chart : charts) {
    if (chart.at("kind") != "lanes") continue;
    for (const Json& row : chart.at("rows")) width = std::max(width, lane_label(row).size() + 1);
  }
  return std::min(width, kWidestLabel);
}

class Sketch {
 public:
  Sketch(const Json& picture, const Style& style)
      : sides_(picture.at("sides")), style_(style), label_width_(label_width(picture.at("charts"))) {
    const Json& axis = picture.at("x");
    const Json& view = axis.contains("view") ? axis["view"] : axis.at("domain");
    raster_ = {view.at(0), view.at(1), style.width - kSideWidth - label_width_};
  }

  std::string draw(const Json& charts) {
    for (const Json& chart : charts) {
      if (chart.at("kind") == "lanes") draw_lanes(chart);
      if (chart.at("kind") == "series") draw_series(chart);
    }
    if (!text_.empty()) draw_axis();
    for (const Json& chart : charts) {
      if (chart.at("kind") == "columns") draw_columns(chart);
      if (chart.at("kind") == "bars") draw_bars(chart);
    }
    return text_;
  }

 private:
  Style::Ink ink_of(std::size_t side) const {
    return sides_[side].at("label") == "Induced" ? Style::kHarm : Style::kHealth;
  }

  void caption(const std::string& words) {
    text_ += style_.paragraph("", words);
    last_side_.reset();
  }

  void row(std::size_t side, const std::string& label, const std::string& cells) {
    const bool begins = std::exchange(last_side_, side) != side;
    text_ += style_.paint(Style::kStrong, fitted(begins ? sides_[side].value("label", "") : "", kSideWidth));
    text_ += short_label(label, label_width_ - 1) + ' ' + cells + '\n';
  }

  void footing(const std::string& scale) {
    text_ += std::string(kSideWidth + label_width_, ' ') + style_.paint(Style::kFaint, scale) + '\n';
  }

  std::string heights(const std::vector<double>& values, double top, Style::Ink colour, bool log) const {
    std::string cells;
    for (const double value : values) {
      // A logarithmic scale spans three decades.
      const double share = log ? 1 + std::log10(ratio(value, top)) / 3 : ratio(value, top);
      const auto level =
          static_cast<std::size_t>(std::clamp(share * kHeights.size(), 0.0, kHeights.size() - 1.0));
      cells += value > 0 ? style_.draw(colour, kHeights[level]) : style_.draw(Style::kFaint, kNothing);
    }
    return cells;
  }

  void draw_lanes(const Json& chart) {
    LaneGlyphs glyphs(raster_, style_);
    const std::size_t top = text_.size();
    last_side_.reset();
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      const Json& rows = chart.at("panels").at(side).at("rows");
      for (std::size_t i = 0; i < std::min(rows.size(), kMostRows); ++i) {
        if (!rows[i].empty()) row(side, lane_label(chart.at("rows").at(i)), glyphs.row(rows[i]));
      }
    }
    text_.insert(top, glyphs.legend());
  }

  void draw_series(const Json& chart) {
    struct Line {
      std::size_t side;
      std::string label;
      std::vector<double> values;
    };
    std::vector<Line> lines;
    double top = 0;
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      std::size_t drawn = 0;
      for (const Json& series : chart.at("panels").at(side).at("series")) {
        if (series.at("tone") == "grey" || ++drawn > kMostSeries) continue;
        lines.push_back({side, series.at("label"), raster_.heights(series)});
        top = std::max(top, std::ranges::max(lines.back().values));
      }
    }
    if (top == 0) return;
    const bool log = chart.value("log", false);
    caption(fmt::format("{}: up to {} {}{}", chart.value("label", ""), format_number(top),
                        chart.value("unit", ""), log ? ", on a log scale" : ""));
    for (const Line& line : lines)
      row(line.side, line.label, heights(line.values, top, ink_of(line.side), log));
  }

  void draw_axis() {
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      last_side_.reset();
      for (const Json& mark : sides_[side].at("marks")) {
        const std::size_t first = raster_.cell_at(mark.at("begin"));
        std::string cells(first, ' ');
        for (std::size_t cell = first; cell <= raster_.cell_at(mark.at("end")); ++cell)
          cells += style_.draw(Style::kHarm, kSpan);
        row(side, mark.at("label"), cells);
      }
    }
    const std::string left = raster_.begin == 0 ? "0" : format_duration(from_ms(raster_.begin));
    footing(
        fmt::format("{}{:>{}}", left, format_duration(from_ms(raster_.end)), raster_.cells - left.size()));
  }

  static std::vector<double> values_of(const Json& panel) {
    std::vector<double> values;
    for (const Json& bar : panel.at("bars")) values.push_back(bar.is_null() ? 0 : bar.value("value", 0.0));
    return values;
  }

  static double highest(const Json& chart) {
    double top = 0;
    for (const Json& panel : chart.at("panels")) top = std::max(top, std::ranges::max(values_of(panel)));
    return top;
  }

  void draw_columns(const Json& chart) {
    const double top = highest(chart);
    caption(fmt::format("{}: up to {}. Across: {}", chart.value("label", ""), format_number(top),
                        chart.value("across", "")));
    const auto names = chart.at("names").get<std::vector<std::string>>();
    const std::size_t width = std::clamp<std::size_t>(raster_.cells / names.size(), 2, 4) - 1;
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      const auto column = [&](std::string* out, double value) {
        *out += heights(std::vector(width, value), top, ink_of(side), false);
      };
      row(side, "", absl::StrJoin(values_of(chart["panels"].at(side)), " ", column));
    }
    if (std::ranges::any_of(names, [&](const std::string& name) { return name.size() > width; })) return;
    footing(absl::StrJoin(names, " ",
                          [&](std::string* out, const std::string& name) { *out += fitted(name, width); }));
  }

  void draw_bars(const Json& chart) {
    const double top = highest(chart);
    caption(chart.at("label"));
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      const Json& bars = chart["panels"].at(side).at("bars");
      for (std::size_t i = 0; i < std::min(bars.size(), kMostBars); ++i) {
        if (bars[i].is_null()) continue;
        const double value = bars[i].at("value");
        const std::string bar = style_.bar(ratio(value, top), raster_.cells - kValueWidth);
        row(side, chart.at("names").at(i),
            style_.paint(ink_of(side), bar) + fmt::format("{:>{}}", format_number(value), kValueWidth));
      }
    }
  }

  const Json& sides_;
  const Style& style_;
  std::size_t label_width_;
  Raster raster_;
  std::optional<std::size_t> last_side_;  // Only its first row names a side.
  std::string text_;
};

}  // namespace

std::string sketch_text(const Json& picture, const Style& style) {
  return picture.is_null() ? "" : Sketch(picture, style).draw(picture.at("charts"));
}

}  // namespace patlab::report
