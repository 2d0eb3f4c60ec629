#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "base/party.h"
#include "base/time.h"
#include "model/thread.h"

namespace patlab::model {

class Symbols;

struct LockId {
  static constexpr std::int32_t kKernel = -1;

  std::int32_t pid = 0;
  std::uint64_t address = 0;

  auto operator<=>(const LockId&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const LockId& id) {
    return Hash::combine(std::move(hash), id.pid, id.address);
  }
};

// Copy it to keep it beyond the fact. A kernel lock has only its id and kind.
struct Lock {
  enum class Kind : std::uint8_t { kMutex, kSpin, kReadWrite, kSemaphore };

  LockId id;
  Kind kind = Kind::kMutex;
  bool shared = false;  // A second thread has asked for it, or it was made for use between processes.

  // Totals so far.
  std::int64_t acquisitions = 0;  // Without recursions.
  std::int64_t recursions = 0;
  std::int64_t waits = 0;
  std::int64_t failed_tries = 0;
};

// A request that found the lock taken, sent when the wait ends. Sites are return addresses, or 0 if unknown.
struct LockWait {
  const Lock& lock;
  const Thread& thread;
  Span span;
  std::uint64_t site = 0;
  std::int32_t holder = 0;  // The tid that had it when the wait began; 0 if unknown, or held by readers.
  std::uint64_t holder_site = 0;
  bool acquired = true;  // False after a time-out, a signal, the thread's exit or the end of the trace.
  Nanos spun = 0;        // Time on a CPU, for a spinlock or a tight loop of tries; 0 for a sleeping wait.
};

// From an acquisition to its release, sent at the release. A condition wait ends one hold and begins another.
struct LockHold {
  const Lock& lock;
  const Thread& thread;
  Span span;
  std::uint64_t site = 0;
  Nanos waited = 0;      // Before it.
  int waiters = 0;       // At the release.
  Nanos awaited = 0;     // Its last part, in which somebody waited all the time.
  bool reading = false;  // Others may have held it too.
  // The locks that were taken and released directly within it, as a set of one hashed bit for each: holds
  // whose sets do not meet took no lock in common.
  std::uint64_t inner_locks = 0;
  Nanos inner_time = 0;

  Span wait() const { return {span.begin - waited, span.begin}; }
};

// Named by its variable where it has one, and placed at the site. Slow: for reports.
Party lock_party(Symbols& symbols, LockId lock, std::uint64_t site, Nanos time);

// The function that a return address lies in, or empty.
std::string function_at(Symbols& symbols, std::int32_t pid, std::uint64_t site, Nanos time);

}  // namespace patlab::model
