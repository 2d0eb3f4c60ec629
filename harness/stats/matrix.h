#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace patlab::stats {

using Row = std::span<const double>;

// One row for each point.
class Matrix {
 public:
  Matrix() = default;
  explicit Matrix(std::size_t columns, std::size_t rows = 0) : columns_(columns), values_(columns * rows) {}

  std::size_t columns() const { return columns_; }
  std::size_t rows() const { return columns_ == 0 ? 0 : values_.size() / columns_; }
  Row operator[](std::size_t row) const { return {values_.data() + row * columns_, columns_}; }
  std::span<double> operator[](std::size_t row) { return {values_.data() + row * columns_, columns_}; }
  const double* data() const { return values_.data(); }

  void add(Row row) { values_.insert(values_.end(), row.begin(), row.end()); }

  Matrix pick_rows(std::span<const std::size_t> rows) const {
    Matrix picked(columns_);
    for (const std::size_t row : rows) picked.add((*this)[row]);
    return picked;
  }

  bool operator==(const Matrix&) const = default;

 private:
  std::size_t columns_ = 0;
  std::vector<double> values_;
};

inline double squared_distance(Row a, Row b) {
  double sum = 0;
#pragma GCC unroll 2
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

struct Nearest {
  std::size_t row = 0;
  double squared_distance = 0;
};

// `rows` has at least one.
inline Nearest nearest(const Matrix& rows, Row point) {
  Nearest best{0, squared_distance(rows[0], point)};
  for (std::size_t row = 1, end = rows.rows(); row < end; ++row) {
    if (const double distance = squared_distance(rows[row], point); distance < best.squared_distance)
      best = {row, distance};
  }
  return best;
}

}  // namespace patlab::stats
