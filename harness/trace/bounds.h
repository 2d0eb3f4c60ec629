#pragma once

#include <cstddef>
#include <cstdint>

// Far above what real traces need. docs/limits.md lists them.
namespace patlab::trace {

inline constexpr std::size_t kMostMetadataBytes = std::size_t{64} << 20;
inline constexpr int kMostNesting = 64;
inline constexpr std::uint64_t kMostFieldsOfAType = 1 << 16;  // With those of its members.
inline constexpr std::uint64_t kMostFieldsOfATrace = 1 << 21;
inline constexpr std::uint64_t kMostElements = 1 << 24;  // Of an array or a sequence.
inline constexpr std::size_t kMostBytesOfAValue = std::size_t{64} << 20;
inline constexpr std::size_t kMostEventTypes = 1 << 16;
inline constexpr std::int64_t kMostCpus = 8192;

// Compressed input may always grow to the first, and beyond that by the factor.
inline constexpr std::uint64_t kFreeExpansionBytes = std::uint64_t{256} << 20;
inline constexpr std::uint64_t kMostExpansion = 1000;
inline constexpr std::size_t kMostArchiveEntries = 100'000;

constexpr std::int32_t cpu_or_unknown(std::uint64_t cpu) {
  return cpu < kMostCpus ? static_cast<std::int32_t>(cpu) : -1;
}

}  // namespace patlab::trace
