#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"

namespace patlab::analysis {

// How a stretch of time divides among some states. What is left is in none of them.
template <std::size_t States>
struct Shares {
  Span span;
  std::array<Nanos, States> times{};

  static Shares of(Span span, std::size_t state) {
    Shares shares{span};
    shares.times[state] = span.length();
    return shares;
  }
  void absorb(const Shares& other) {
    span = hull(span, other.span);
#pragma GCC unroll 4
    for (std::size_t state = 0; state < States; ++state) times[state] += other.times[state];
  }
};

// The values of a stretch of time. Its extremes keep their own times, so no spike is lost or moved.
struct Values {
  struct Point {
    Nanos time = 0;
    double value = 0;
  };
  Span span;
  Point low, high;
  double sum = 0;

  static Values of(Span span, double value) {
    return {span, {span.begin, value}, {span.begin, value}, value};
  }
  void absorb(const Values& other) {
    span = hull(span, other.span);
    if (other.low.value < low.value) low = other.low;
    if (other.high.value > high.value) high = other.high;
    sum += other.sum;
  }
};

// Cells in time order, exact until there are too many. Then neighbours merge as long as they fit into a
// grain of time, which doubles as often as it has to. A cell that is longer than the grain stays as it is.
template <class Cell>
class Reduced {
 public:
  // Inlined, so that the usual case never stores the new cell.
  [[gnu::always_inline]] void add(const Cell& cell) {
    if (grain_ == 0 || !absorb(cells_.back(), cell)) cells_.push_back(Cell(cell));
  }

  // The same, with room made if there are more than `most`.
  [[gnu::always_inline]] void add(const Cell& cell, std::size_t most) {
    add(cell);
    if (cells_.size() > most) reduce_to(most * 3 / 4);
  }

  [[gnu::noinline]] void reduce_to(std::size_t most) {
    while (cells_.size() > std::max<std::size_t>(most, 1)) {
      grain_ = std::max(grain_ > INT64_MAX / 2 ? INT64_MAX : 2 * grain_, kMicrosecond);
      std::size_t last = 0;
      for (std::size_t next = 1; next < cells_.size(); ++next) {
        if (!absorb(cells_[last], cells_[next])) cells_[++last] = cells_[next];
      }
      cells_.resize(last + 1);
    }
  }
  void shrink() { cells_.shrink_to_fit(); }

  Nanos grain() const { return grain_; }
  const std::vector<Cell>& cells() const { return cells_; }

 private:
  [[gnu::always_inline]] bool absorb(Cell& into, const Cell& cell) const {
    const bool fits = hull(into.span, cell.span).length() <= grain_;
    if (fits) into.absorb(cell);
    return fits;
  }

  std::vector<Cell> cells_;  // Never empty once there is a grain.
  Nanos grain_ = 0;
};

}  // namespace patlab::analysis
