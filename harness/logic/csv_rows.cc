#include "logic/csv_rows.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace patlab::logic {

CsvRows::CsvRows(std::string file, Handler on_row)
    : file_(std::move(file)), on_row_(std::move(on_row)), parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), CSV_STRICT | CSV_STRICT_FINI);
  csv_set_blk_size(parser_.get(), std::size_t{64} << 10);
}

CsvRows::~CsvRows() { csv_free(parser_.get()); }

void CsvRows::reject(std::string_view message) const { fail("{}:{}: {}", file_, line_, message); }

void CsvRows::on_cell(void* bytes, std::size_t size, void* self) {
  auto& rows = *static_cast<CsvRows*>(self);
  if (rows.used_ == rows.cells_.size()) rows.cells_.emplace_back();
  rows.cells_[rows.used_++] = std::string_view(static_cast<const char*>(bytes), size);
}

// Nothing may be thrown through the library, so the row is handed over after it has returned.
void CsvRows::on_row_end(int /*terminator*/, void* self) { static_cast<CsvRows*>(self)->complete_ = true; }

void CsvRows::hand_over() {
  if (!std::exchange(complete_, false)) return;
  row_bytes_ = 0;
  knows_separator_ = true;
  on_row_(std::span(cells_).first(std::exchange(used_, 0)));
}

void CsvRows::add(std::string_view bytes) {
  while (!mark_.empty() && !bytes.empty() && bytes[0] == mark_[0])
    bytes.remove_prefix(1), mark_.remove_prefix(1);
  if (!bytes.empty()) mark_ = {};
  while (!bytes.empty()) {
    const auto line_end = std::ranges::find_if(bytes, [](char c) { return c == '\r' || c == '\n'; });
    const std::string_view piece = bytes.substr(0, line_end - bytes.begin() + 1);
    bytes.remove_prefix(piece.size());
    // Blank lines between rows do not count.
    if (row_bytes_ > 0 || piece.find_first_not_of(" \t\r\n") != std::string_view::npos)
      row_bytes_ += piece.size();
    if (row_bytes_ > kLongestRow) reject(fmt::format("a row may have {} bytes at most", kLongestRow));
    if (const std::size_t at = knows_separator_ ? piece.size() : piece.find_first_of(",;\t");
        at < piece.size() && row_bytes_ > 0) {
      csv_set_delim(parser_.get(), piece[at]);
      knows_separator_ = true;
    }
    if (csv_parse(parser_.get(), piece.data(), piece.size(), on_cell, on_row_end, this) != piece.size())
      reject("a quotation mark is out of place");
    hand_over();
    if (piece.back() == '\n') ++line_;
  }
}

void CsvRows::finish() {
  if (csv_fini(parser_.get(), on_cell, on_row_end, this) != 0) reject("the last quotation has no end");
  hand_over();
}

}  // namespace patlab::logic
