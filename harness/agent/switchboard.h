#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>

#include "agent/captures.h"

namespace patlab::agent {

// Works the captures on a thread of its own, since a switch takes the tracers longer than a period may last.
class Switchboard {
 public:
  using OnCapture = std::function<void(const analysis::AdaptCapture&)>;

  // Returns with the first capture standing ready. The callbacks come on the board's thread.
  Switchboard(Post& post, const record::Adaptation& adaptation, const std::filesystem::path& folder,
              OnCapture on_capture, std::function<void()> on_trouble);
  Switchboard(const Switchboard&) = delete;
  Switchboard& operator=(const Switchboard&) = delete;
  ~Switchboard();

  // The related events of all that is switched on, or nothing to end the capture.
  void order(std::optional<Captures::Events> wanted);

  // Whether the tracers have been ending a capture or setting the next up, at that time or since. That work
  // slows the program, which must not start the next capture.
  bool busy_since(Nanos time) const { return time < idle_from_; }

  // Ends any capture, and removes the sessions. Throws what went wrong on the board's thread.
  void finish();

 private:
  void work(Captures& captures);
  void close();

  std::mutex& tracer_lock_;
  OnCapture on_capture_;
  std::atomic<Nanos> idle_from_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::optional<Captures::Events>> orders_;
  bool closed_ = false;
  std::future<void> done_;
};

}  // namespace patlab::agent
