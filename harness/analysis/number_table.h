#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stats/matrix.h"

namespace patlab::analysis {

// Gathers known columns of numbers from any number of tables. Headings match whatever their letter case and
// punctuation, and other columns are passed over.
class NumberTable {
 public:
  struct Column {
    std::string name;
    bool required = true;
    std::vector<std::string> aliases;
  };

  // `label` is a column of text that names the rows. It may be missing, and as the last it may spill over.
  explicit NumberTable(std::vector<Column> columns, std::string label = {});

  bool is_heading(std::span<const std::string> cells) const;
  // Both throw without naming the place.
  void set_heading(std::span<const std::string> cells);
  void add_row(std::span<const std::string> cells);

  // Skips any title above the heading.
  void add_csv(const std::filesystem::path& file);

  const std::vector<Column>& columns() const { return columns_; }
  bool has(std::size_t column) const { return present_[column]; }  // In every table.
  const stats::Matrix& values() const { return values_; }
  const std::vector<std::string>& labels() const { return labels_; }  // Empty ones without that column.

 private:
  static constexpr std::size_t kNone = std::string::npos;
  std::size_t column_named(std::string_view heading) const;

  std::vector<Column> columns_;
  std::string label_;
  std::vector<bool> present_;
  std::vector<std::size_t> cell_of_;  // By column.
  std::size_t label_cell_ = kNone;
  std::size_t cells_ = 0;
  std::vector<double> row_;
  stats::Matrix values_;
  std::vector<std::string> labels_;
};

// A text file of a size that suits a table.
std::string read_table_text(const std::filesystem::path& file);

}  // namespace patlab::analysis
