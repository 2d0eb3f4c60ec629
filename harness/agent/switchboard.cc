#include "agent/switchboard.h"

#include <limits>

namespace patlab::agent {

Switchboard::Switchboard(Post& post, const record::Adaptation& adaptation,
                         const std::filesystem::path& folder, OnCapture on_capture,
                         std::function<void()> on_trouble)
    : tracer_lock_(post.tracer_lock()), on_capture_(std::move(on_capture)) {
  post.tracers();  // A daemon would die with the thread that started it.
  std::promise<bool> ready;
  std::future<bool> started = ready.get_future();
  done_ = std::async(std::launch::async,
                     [&, ready = std::move(ready), on_trouble = std::move(on_trouble)]() mutable {
                       bool stands_ready = false;
                       try {
                         Captures captures(post, adaptation, folder);
                         captures.stand_ready();
                         ready.set_value(stands_ready = true);
                         work(captures);
                       } catch (...) {
                         stands_ready ? on_trouble() : ready.set_value(false);
                         throw;
                       }
                     });
  if (!started.get()) done_.get();
}

Switchboard::~Switchboard() {
  close();
  if (done_.valid()) done_.wait();
}

void Switchboard::order(std::optional<Captures::Events> wanted) {
  const std::scoped_lock lock(mutex_);
  orders_.push_back(std::move(wanted));
  changed_.notify_one();
}

void Switchboard::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

void Switchboard::finish() {
  close();
  if (done_.valid()) done_.get();
}

void Switchboard::work(Captures& captures) {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !orders_.empty(); });
    const bool last = orders_.empty();
    std::optional<Captures::Events> wanted;
    // Of the orders for one capture that came while the tracers were busy, the last counts.
    for (bool first = true; !orders_.empty() && (first || (wanted && orders_.front())); first = false) {
      wanted = std::move(orders_.front());
      orders_.pop_front();
    }
    lock.unlock();
    const std::scoped_lock turn(tracer_lock_);
    if (wanted) {
      captures.trace(*wanted);
      continue;
    }
    idle_from_ = std::numeric_limits<Nanos>::max();
    if (const auto capture = captures.end()) on_capture_(*capture);
    if (last) return;
    captures.stand_ready();
    idle_from_ = monotonic_now();
  }
}

}  // namespace patlab::agent
