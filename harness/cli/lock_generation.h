#pragma once

#include <cstdint>
#include <vector>

#include "judge/lock_points.h"

namespace patlab::cli {

// Records the generator as `patlab record --preload` would, and measures its locks as `patlab locks` would.
std::vector<judge::LockPoint> generate_lock_points(std::size_t count, std::uint64_t seed, bool in_guest);

}  // namespace patlab::cli
