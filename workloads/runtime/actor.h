#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "base/party.h"

namespace patlab::workloads {

// Where and how an actor runs. Threads and processes that it starts inherit this.
struct Placement {
  int cpu = -1;  // -1 for any.
  int nice = 0;
  int fifo_priority = 0;  // Above 0 for SCHED_FIFO.
};

// 0 is the calling thread.
void pin(int tid, int cpu);

// Applies to the calling thread.
void place(const Placement& placement);

// A zeroed mapping that forked children share, and that lasts as long as the process.
void* shared_memory(std::size_t size);

// A thread or a process of the workload. It is parked from its start until release(), then runs its body.
// An exception in the body ends the process with a message, which breaks the case.
class Actor {
 public:
  enum class Kind { kThread, kProcess };

  Actor(Kind kind, std::string name, const Placement& placement, const std::function<void()>& body);
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;

  int tid() const { return gate_->tid; }
  int pid() const { return pid_; }
  Party thread() const { return thread_party(tid(), name_, pid_); }
  Party process() const;

  void release();
  // Waits for the end. A process that failed or was killed is an error.
  void join();
  // Waits for the end of a process that may die. Returns the signal that ended it, or 0.
  int await_signal();

 private:
  struct Gate {
    std::atomic<int> tid;
    std::atomic<int> open;
  };
  void perform(const Placement& placement, const std::function<void()>& body) const;

  Kind kind_;
  std::string name_;
  Gate* gate_;
  int pid_;
  bool ended_ = false;
  std::thread thread_;
};

// Prints the message and ends the process at once, whatever its other threads are doing.
[[noreturn]] void abandon(std::string_view message);

}  // namespace patlab::workloads
