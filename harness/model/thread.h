#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/party.h"

namespace patlab::model {

// One life of a thread id. The model's own instance keeps its address and is current until
// Threads::retired; after that another thread takes its place. Copy it, which is cheap, to keep it longer.
struct Thread {
  // The kernel's scale, for every tracer: smaller is more urgent, below 100 is real-time, nice 0 is 120.
  static constexpr int kNicePriority = 120;
  static constexpr int kFirstFairPriority = 100;

  std::uint64_t serial = 0;  // Never reused, and never 0.
  std::uint32_t slot = 0;    // Small and dense; reused.
  std::int32_t tid = 0;      // 0 is a CPU's idle task.
  std::int32_t pid = 0;      // 0 if the trace does not say.
  std::int32_t parent = 0;   // The process that started this one's process; 0 if unknown.
  std::int32_t priority = kNicePriority;
  bool kernel = false;  // Known to be a kernel thread.
  bool exiting = false;
  bool has_run = false;
  std::array<char, 16> name{};  // Ends in a NUL.

  bool idle() const { return tid == 0; }
  bool realtime() const { return priority < kFirstFairPriority; }
  // Whether its nice value asks that a thread of that priority go first.
  bool gives_way_to(int other) const { return priority > kNicePriority && priority > other; }
  // The children of init and of kthreadd have nothing to do with each other.
  bool has_own_parent() const { return parent > 2; }
  // The pid, or the tid where the pid is unknown.
  std::int32_t process() const { return pid != 0 ? pid : tid; }
  std::string_view comm() const { return name.data(); }
  Party party() const { return thread_party(tid, comm(), pid != 0 ? std::optional(pid) : std::nullopt); }
};

// A value for each live thread, found without hashing. A new thread starts with T{}.
// References last until a thread is indexed for the first time.
template <class T>
class PerThread {
 public:
  T& operator[](const Thread& thread) {
    if (thread.slot >= entries_.size()) [[unlikely]]
      entries_.resize(thread.slot + 1);
    Entry& entry = entries_[thread.slot];
    if (entry.serial != thread.serial) [[unlikely]]
      entry = {thread.serial, T{}};
    return entry.value;
  }

  // Null if the thread has not been indexed.
  const T* find(const Thread& thread) const {
    const bool known = thread.slot < entries_.size() && entries_[thread.slot].serial == thread.serial;
    return known ? &entries_[thread.slot].value : nullptr;
  }

  void clear() { entries_.clear(); }

 private:
  struct Entry {
    std::uint64_t serial = 0;
    T value{};
  };
  std::vector<Entry> entries_;
};

// A value for each CPU. Events that name no CPU, or an absurd one, are kept out by is_cpu().
inline constexpr std::int64_t kMostCpus = 8192;
constexpr bool is_cpu(std::int64_t cpu) { return cpu >= 0 && cpu < kMostCpus; }

template <class T>
class PerCpu {
 public:
  T& operator[](int cpu) {
    if (cpu >= size()) [[unlikely]]
      values_.resize(cpu + 1);
    return values_[cpu];
  }
  const T* find(int cpu) const { return cpu >= 0 && cpu < size() ? &values_[cpu] : nullptr; }
  int size() const { return static_cast<int>(values_.size()); }
  auto begin() { return values_.begin(); }
  auto end() { return values_.end(); }

 private:
  std::vector<T> values_;
};

}  // namespace patlab::model
