#pragma once

#include "model/thread.h"

namespace patlab::model {

// Traces do not say which cgroup a thread is in. The children of one parent stand for one, and a child of
// init is by itself. This is that parent's pid, or that child's.
inline std::int32_t family_of(const Thread& thread) {
  return thread.has_own_parent() ? thread.parent : thread.process();
}

}  // namespace patlab::model
