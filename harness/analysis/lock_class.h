#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace patlab::analysis {

enum class LockClass : std::uint8_t { kLow, kLongHold, kHighFrequency, kUnknown };
inline constexpr std::array<const char*, 4> kLockClasses{"low", "long-hold", "high-frequency", "unknown"};
inline const char* name_of(LockClass kind) { return kLockClasses[static_cast<int>(kind)]; }

// What to do about a lock of this class, one sentence each.
std::vector<std::string_view> remedies(LockClass kind);

// On the first two principal components.
using Place = std::array<double, 2>;

struct PlacedClass {
  Place place{};
  LockClass kind = LockClass::kUnknown;
};

// What a model was trained on, for a scatter plot.
struct LockMap {
  std::vector<PlacedClass> points;  // Each with the name of its cluster.
  std::vector<PlacedClass> centroids;
  std::array<double, 2> explained{};  // Each component's share of the variance.
};

}  // namespace patlab::analysis
