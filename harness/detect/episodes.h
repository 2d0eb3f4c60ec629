#pragma once

#include <functional>
#include <map>

#include "detect/episode.h"

namespace patlab::detect {

// An Episode for each suspect that has had a bad moment lately.
template <class Key, class Tally>
class Episodes {
 public:
  Episodes(Nanos gap, std::function<void(Span, const Tally&)> on_close)
      : gap_(gap), on_close_(std::move(on_close)) {}

  Tally& extend(const Key& key, Span moment) { return open_[key].extend(moment, gap_, on_close_); }

  bool is_open(const Key& key) const { return open_.contains(key); }
  // Null if it has no open episode.
  Tally* find(const Key& key) {
    const auto entry = open_.find(key);
    return entry == open_.end() ? nullptr : &entry->second.tally();
  }
  void drop(const Key& key) { open_.erase(key); }

  // Closes those that no moment from `now` on could extend.
  void sweep(Nanos now) {
    for (auto entry = open_.begin(); entry != open_.end();) {
      const bool over = now - entry->second.span().value_or(Span{}).end > gap_;
      if (over) entry->second.close(on_close_);
      entry = over ? open_.erase(entry) : std::next(entry);
    }
  }

  void close_all() {
    for (auto& [key, episode] : open_) episode.close(on_close_);
    open_.clear();
  }

 private:
  Nanos gap_;
  std::function<void(Span, const Tally&)> on_close_;
  std::map<Key, Episode<Tally>> open_;
};

}  // namespace patlab::detect
