#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/party.h"
#include "trace/trace.h"

namespace patlab::loop::lab {

// The images that a kit's symbols are in, beside the system's libraries. All programs become one.
inline constexpr std::string_view kKernelImage = "[kernel]";
inline constexpr std::string_view kModuleImage = "[module]";
inline constexpr std::string_view kProgramImage = "/usr/bin/app";
inline constexpr std::string_view kCountedImage = "[counted]";  // Functions in files of counter totals.

inline constexpr std::uint64_t kSymbolSize = 0x10000;

// Where an address lies.
struct Spot {
  std::string image;
  std::string symbol;        // Empty if it has no name.
  std::uint64_t offset = 0;  // Below kSymbolSize.
  bool is_code = false;
};

// What has to be known of a run before it can be disguised.
struct Survey {
  explicit Survey(const trace::Trace& trace);

  // Null for an address that the trace does not hold. Nothing for one in no image, such as the heap's.
  const std::optional<Spot>* find(std::int64_t pid, std::uint64_t address) const;

  Nanos begin = 0;
  absl::flat_hash_map<std::pair<std::int64_t, std::uint64_t>, std::optional<Spot>>
      spots;  // By pid and address.
  std::set<std::string> counted_functions;
  std::vector<Party> tasks;
  std::set<std::string, std::less<>> harmless_names;  // Of the kernel's threads and the tracers'.
};

// The symbols of all of a lab's runs, by image and name, and whether each is code. Every trace gets them all,
// so that its lists of symbols tell nothing about it.
using Atlas = std::map<std::string, std::map<std::string, bool>, std::less<>>;

void add_to_atlas(Atlas& atlas, const Survey& survey);

}  // namespace patlab::loop::lab
