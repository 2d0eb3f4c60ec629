#pragma once

#include <fmt/core.h>

#include <string>

#include "model/thread.h"

namespace patlab::model {

// Thread::priority as chrt and nice would say it.
inline std::string priority_text(int priority) {
  if (priority < 0) return "deadline";
  if (priority < Thread::kFirstFairPriority)
    return fmt::format("real-time {}", Thread::kFirstFairPriority - 1 - priority);
  return fmt::format("nice {}", priority - Thread::kNicePriority);
}

}  // namespace patlab::model
