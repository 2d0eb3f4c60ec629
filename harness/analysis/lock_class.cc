#include "analysis/lock_class.h"

namespace patlab::analysis {

std::vector<std::string_view> remedies(LockClass kind) {
  switch (kind) {
    case LockClass::kLongHold:
      return {
          "Move whatever does not touch the shared state, such as computing, sleeping and I/O, out of the "
          "lock.",
          "Lock the few statements that need it, not a whole function or method.",
          "If most holders only read, use a reader-writer lock, so that their holds overlap.",
          "Replace a container and its lock with a container that is made for concurrent use."};
    case LockClass::kHighFrequency:
      return {"Split the lock: give each independent piece of state one of its own.",
              "Stripe it: divide one large structure into parts, by hash or by thread, with a lock for each.",
              "Take it only on the paths that touch the shared state, not for every call of a function or "
              "method.",
              "Use a concurrent container, which is striped inside, or an atomic for a lone counter."};
    case LockClass::kLow: return {"Leave it: threads lose little time to it."};
    case LockClass::kUnknown: break;
  }
  return {};
}

}  // namespace patlab::analysis
