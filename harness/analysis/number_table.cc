#include "analysis/number_table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "logic/csv_rows.h"

namespace patlab::analysis {
namespace {

bool same_heading(std::string_view a, std::string_view b) {
  const auto plain = [](std::string_view text) {
    std::string letters;
    for (const char c : text) {
      if (absl::ascii_isalnum(c)) letters += absl::ascii_toupper(c);
    }
    return letters;
  };
  return plain(a) == plain(b);
}

std::optional<double> parse_number(std::string_view cell) {
  constexpr double kLargest = 1e30;
  if (cell.starts_with('+')) cell.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
  if (error != std::errc() || end != cell.end() || !(std::abs(value) <= kLargest)) return std::nullopt;
  return value;
}

double number_in(const std::string& cell, std::string_view column) {
  if (const std::optional<double> number = parse_number(cell)) return *number;
  if (cell.empty()) fail("{} is empty", column);
  fail("{} is '{}'; expected a number such as 1234.5", column, cell.substr(0, 40));
}

}  // namespace

NumberTable::NumberTable(std::vector<Column> columns, std::string label)
    : columns_(std::move(columns)),
      label_(std::move(label)),
      present_(columns_.size(), true),
      row_(columns_.size()),
      values_(columns_.size()) {}

std::size_t NumberTable::column_named(std::string_view heading) const {
  const auto names_it = [&](const std::string& name) { return same_heading(name, heading); };
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (names_it(columns_[i].name) || std::ranges::any_of(columns_[i].aliases, names_it)) return i;
  }
  return kNone;
}

bool NumberTable::is_heading(std::span<const std::string> cells) const {
  return std::ranges::count_if(cells, [&](const std::string& cell) { return column_named(cell) != kNone; }) >=
         2;
}

void NumberTable::set_heading(std::span<const std::string> cells) {
  cells_ = cells.size();
  while (cells_ > 0 && cells[cells_ - 1].empty()) --cells_;
  cell_of_.assign(columns_.size(), kNone);
  label_cell_ = kNone;
  for (std::size_t cell = 0; cell < cells_; ++cell) {
    if (!label_.empty() && same_heading(cells[cell], label_)) label_cell_ = cell;
    const std::size_t column = column_named(cells[cell]);
    if (column != kNone && std::exchange(cell_of_[column], cell) != kNone)
      fail("the column {} is there twice", columns_[column].name);
  }
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (cell_of_[column] != kNone) continue;
    if (columns_[column].required) fail("the column {} is missing", columns_[column].name);
    present_[column] = false;
  }
}

void NumberTable::add_row(std::span<const std::string> cells) {
  while (cells.size() > cells_ && cells.back().empty()) cells = cells.first(cells.size() - 1);
  const bool ends_in_label = label_cell_ == cells_ - 1;
  if (ends_in_label ? cells.size() < label_cell_ : cells.size() != cells_)
    fail("expected {} cells as in the heading, not {}", cells_, cells.size());
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const std::size_t cell = cell_of_[column];
    row_[column] = cell == kNone ? 0 : number_in(cells[cell], columns_[column].name);
  }
  values_.add(row_);
  if (label_.empty()) return;
  const auto label = label_cell_ == kNone
                         ? cells.first(0)
                         : cells.subspan(label_cell_, ends_in_label ? std::dynamic_extent : 1);
  labels_.push_back(absl::StrJoin(label, " "));
}

void NumberTable::add_csv(const std::filesystem::path& file) {
  const std::string text = read_table_text(file);
  std::string_view rest;
  std::string title_lines;  // Blank, so that the rows keep their numbers.
  for (const auto line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    if (is_heading(std::vector<std::string>(absl::StrSplit(line, absl::ByAnyChar(",;\t"))))) {
      rest = std::string_view(text).substr(line.data() - text.data());
      title_lines.assign(std::count(text.data(), line.data(), '\n'), '\n');
      break;
    }
  }
  if (rest.empty()) {
    fail("{}: no heading with columns such as {} and {}, set apart by commas, semicolons or tabs",
         file.string(), columns_[1].name, columns_[2].name);
  }
  logic::CsvRows rows(file, [&](std::span<const std::string> cells) {
    if (std::ranges::all_of(cells, &std::string::empty)) return;
    try {
      // Files that were joined end to end repeat their heading.
      const auto is_number = [](const std::string& cell) { return parse_number(cell).has_value(); };
      if (cell_of_.empty() || (std::ranges::none_of(cells, is_number) && is_heading(cells)))
        return set_heading(cells);
      add_row(cells);
    } catch (const Error& error) {
      rows.reject(error.what());
    }
  });
  cell_of_.clear();
  rows.add(title_lines);
  rows.add(rest);
  rows.finish();
}

std::string read_table_text(const std::filesystem::path& file) {
  constexpr std::size_t kLargestTable = std::size_t{32} << 20;
  std::string text = read_file(file, kLargestTable);
  if (text.find('\0') != std::string::npos)
    fail("{}: this is not plain text; save it as UTF-8", file.string());
  return text;
}

}  // namespace patlab::analysis
