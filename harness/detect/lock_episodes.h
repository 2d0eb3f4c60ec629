#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "detect/episodes.h"
#include "detect/finding.h"
#include "detect/pattern.h"
#include "model/lock.h"
#include "model/model.h"

namespace patlab::detect {

// Time by thread. It keeps the largest shares, so its size is bounded.
class ThreadShares {
 public:
  void add(const model::Thread& thread, Nanos time);
  void merge(const ThreadShares& other);
  // Largest first, without those who have only a sliver of the largest share.
  std::vector<Party> parties() const;

 private:
  struct Share {
    model::Thread thread;
    Nanos time;
  };
  std::vector<Share> shares_;
};

// The time that one lock cost. A detector derives from it to count more, and then extends merge().
struct LockCost {
  model::LockId lock;
  Span span;
  Nanos time = 0;
  std::int64_t count = 0;
  Nanos longest = 0;
  std::uint64_t site = 0;  // Of the longest.
  ThreadShares threads;
  Nanos active = 0;  // The summed length of its episodes.
  int episodes = 0;

  void add(const model::Thread& thread, Span moment, Nanos cost, std::uint64_t at);
  void merge(const LockCost& other);

  // Of one CPU or thread, so it exceeds 1 where several pay at once.
  double share() const { return ratio(time, active); }

  // With the span, the lock as culprit, the threads as victims, the loss and the site's function.
  Finding finding(model::Symbols& symbols) const;
};

// Finds the stretches in which a lock costs too much: it cuts the trace into windows, joins a lock's bad
// windows into episodes, and sums the episodes that do enough harm. Memory follows the locks that cost
// anything.
template <class Cost = LockCost>
class LockEpisodes {
 public:
  static constexpr Nanos kWindow = 100 * kMillisecond;

  struct Rule {
    std::function<bool(Cost&)> is_bad_window;
    std::function<bool(const Cost&)> is_harmful_episode;
    std::function<void()> complete_window;  // Optional: the last chance to add to the tallies.
  };

  LockEpisodes(model::Model& model, Rule rule) : rule_(std::move(rule)) {
    model.every(kWindow, [this](Span window) { close_window(window.end); });
  }

  // This window's tally.
  Cost& operator[](model::LockId lock) {
    Cost& cost = window_[lock];
    cost.lock = lock;
    return cost;
  }

  bool is_suspect(model::LockId lock) const {
    return window_.contains(lock) || open_.is_open(lock) || found_.contains(lock);
  }

  // Drops all that was held against the lock.
  void acquit(model::LockId lock) {
    window_.erase(lock);
    open_.drop(lock);
    found_.erase(lock);
  }

  // Each harmful lock once. Call it after the last fact.
  const std::map<model::LockId, Cost>& finish() {
    close_window(std::numeric_limits<Nanos>::max());
    return found_;
  }

 private:
  static constexpr Nanos kGap = 2 * kWindow;

  void close_window(Nanos now) {
    if (rule_.complete_window) rule_.complete_window();
    for (auto& [lock, cost] : window_) {
      cost.active = std::max(cost.span.length(), kWindow);
      if (cost.count > 0 && rule_.is_bad_window(cost)) open_.extend(lock, cost.span).merge(cost);
    }
    window_.erase(window_.begin(), window_.end());  // Unlike clear(), it keeps the memory.
    // A wait is counted when it ends, so one that is still going on may yet join an episode.
    constexpr Nanos kPatience = 10 * kSecond;
    open_.sweep(now - kPatience + kGap);
  }

  void conclude(Span span, Cost cost) {
    cost.active = std::max(span.length(), kWindow);
    cost.episodes = 1;
    if (rule_.is_harmful_episode(cost)) found_[cost.lock].merge(cost);
  }

  Rule rule_;
  absl::flat_hash_map<model::LockId, Cost> window_;
  std::map<model::LockId, Cost> found_;
  Episodes<model::LockId, Cost> open_{kGap, [this](Span span, const Cost& cost) { conclude(span, cost); }};
};

}  // namespace patlab::detect
