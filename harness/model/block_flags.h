#pragma once

#include <cstdint>

#include "trace/trace.h"

namespace patlab::model {

// LTTng's `rwbs`.
enum BlockFlag : std::int64_t {
  kWrite = 1 << 0,
  kDiscard = 1 << 1,
  kRead = 1 << 2,
  kReadahead = 1 << 3,
  kSync = 1 << 5,
  kMetadata = 1 << 6,
  kFlush = 1 << 8,
  kForceUnitAccess = 1 << 9,
  kPreflush = 1 << 10,
};

// perf and ftrace write letters. An F that is not the first stands for forced unit access.
inline std::int64_t block_flags(const trace::Value& rwbs) {
  if (rwbs.data == nullptr) return rwbs.integer;
  std::int64_t flags = 0;
  for (const char letter : rwbs.text()) {
    switch (letter) {
      case 'W': flags |= kWrite; break;
      case 'D': flags |= kDiscard; break;
      case 'R': flags |= kRead; break;
      case 'A': flags |= kReadahead; break;
      case 'S': flags |= kSync; break;
      case 'M': flags |= kMetadata; break;
      case 'F': flags |= flags == 0 ? kFlush : kForceUnitAccess; break;
      default: break;
    }
  }
  return flags;
}

}  // namespace patlab::model
