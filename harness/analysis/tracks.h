#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include "analysis/reduced.h"
#include "model/thread.h"

namespace patlab::analysis {

// The history of one thread, or of one lock, device, socket or call site.
template <class Cell>
struct Track {
  using Key = std::pair<std::uint64_t, std::uint64_t>;

  Key key;
  double weight = 0;  // How much happened.
  Reduced<Cell> history;
  model::Thread thread;  // As last seen. Its serial is 0 if the track is not a thread's.
  Party other;
};

// Any number of tracks in bounded memory. They get coarser as they fill it, and at last the lightest go.
template <class Cell>
class Tracks {
 public:
  using Key = typename Track<Cell>::Key;
  static constexpr std::size_t kMostCells = 1 << 17, kMostTracks = 1 << 12, kMostInTrack = 1 << 12;

  [[gnu::always_inline]] void add(const model::Thread& thread, const Cell& cell, double weight) {
    Track<Cell>& track = obtain({thread.serial, 0}, [] { return Party{}; });
    track.thread = thread;
    extend(track, cell, weight);
  }
  // `name` returns the Party, and is called only for a new key.
  [[gnu::always_inline]] void add(Key key, auto name, const Cell& cell, double weight) {
    extend(obtain(key, name), cell, weight);
  }

  // Lets `rename` change the Party of the heaviest few.
  void rename(std::size_t count, auto rename) {
    sort_by_weight();
    for (Track<Cell>& track : tracks_ | std::views::take(count)) rename(track.other);
  }

  const std::vector<Track<Cell>>& all() const { return tracks_; }
  const Track<Cell>* of(const model::Thread& thread) const {
    const auto found = index_.find(Key{thread.serial, 0});
    return found == index_.end() ? nullptr : &tracks_[found->second];
  }

 private:
  [[gnu::always_inline]] Track<Cell>& obtain(Key key, auto name) {
    std::uint16_t& recent = recent_[(key.first + key.second / 8) % recent_.size()];
    if (recent >= tracks_.size() || tracks_[recent].key != key) [[unlikely]]
      recent = static_cast<std::uint16_t>(look_up(key, name));
    return tracks_[recent];
  }

  [[gnu::noinline]] std::size_t look_up(Key key, auto name) {
    if (const auto found = index_.find(key); found != index_.end()) return found->second;
    if (tracks_.size() == kMostTracks) drop_lighter_half();
    tracks_.push_back({.key = key, .other = name()});
    return index_[key] = tracks_.size() - 1;
  }

  [[gnu::always_inline]] void extend(Track<Cell>& track, const Cell& cell, double weight) {
    track.weight += weight;
    if (track.history.add(cell)) make_room(track);
  }

  [[gnu::noinline]] void make_room(Track<Cell>& grown) {
    ++cells_;
    if (const std::size_t size = grown.history.cells().size(); size > most_in_track_) {
      grown.history.reduce_to(most_in_track_ * 3 / 4);
      cells_ -= size - grown.history.cells().size();
    }
    if (cells_ <= kMostCells) return;
    most_in_track_ /= 2;
    for (Track<Cell>& each : tracks_) each.history.reduce_to(most_in_track_);
    recount();
  }

  void sort_by_weight() {
    std::ranges::stable_sort(tracks_, std::greater(), &Track<Cell>::weight);
    recount();
  }

  void drop_lighter_half() {
    sort_by_weight();
    tracks_.resize(tracks_.size() / 2);
    recount();
  }

  void recount() {
    index_.clear();
    cells_ = 0;
    for (std::size_t i = 0; i < tracks_.size(); ++i) {
      index_[tracks_[i].key] = i;
      cells_ += tracks_[i].history.cells().size();
    }
  }

  std::vector<Track<Cell>> tracks_;
  absl::flat_hash_map<Key, std::size_t> index_;
  std::array<std::uint16_t, kMostTracks> recent_{};  // Guesses at indexes, which spare most look-ups.
  std::size_t cells_ = 0;
  std::size_t most_in_track_ = kMostInTrack;
};

}  // namespace patlab::analysis
