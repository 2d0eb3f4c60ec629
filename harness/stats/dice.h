#pragma once

#include <cstdint>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

namespace patlab::stats {

// The standard distributions differ between libraries. These give the same numbers for a seed everywhere.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  // From 0 to below 1.
  double share() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  std::size_t below(std::size_t end) { return engine_() % end; }

  // The numbers below `end`, in any order.
  std::vector<std::size_t> order(std::size_t end) {
    std::vector<std::size_t> numbers(end);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (std::size_t i = 1; i < end; ++i) std::swap(numbers[i], numbers[below(i + 1)]);
    return numbers;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace patlab::stats
