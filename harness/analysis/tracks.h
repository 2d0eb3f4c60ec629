#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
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
    if (!absorb({thread.serial, 0}, cell, weight))
      open({thread.serial, 0}, [] { return Party{}; }, cell, weight).thread = thread;
  }
  // `name` returns the Party, and is called only for a new key.
  [[gnu::always_inline]] void add(Key key, auto name, const Cell& cell, double weight) {
    if (!absorb(key, cell, weight)) open(key, name, cell, weight);
  }

  // After the last cell, and before the tracks are read.
  void finish() {
    for (Open& each : open_) close(each);
  }

  // Takes on the threads of finished lanes, with their time in one state as the value. Cheaper than following
  // each thread a second time.
  template <class Lane>
  void derive(const Tracks<Lane>& lanes, std::size_t state, double per_second) {
    for (const Track<Lane>& lane : lanes.all()) {
      Track<Cell>& track = tracks_.emplace_back(Track<Cell>{.key = lane.key, .thread = lane.thread});
      for (const auto& [span, times] : lane.history.cells()) {
        if (times[state] == 0) continue;
        const double value = per_second * to_seconds(times[state]);
        track.history.add(Cell::of(span, value));
        track.weight += value;
      }
      if (track.weight == 0) tracks_.pop_back();
    }
    recount();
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
  // A track's latest cell, while it may still grow. Among thousands of threads, reaching the track itself for
  // each fact would miss the CPU's cache several times.
  struct Open {
    Key key;
    Nanos grain = kUnused;
    double weight = 0;
    Cell cell;
    std::size_t track = 0;
  };
  static constexpr Nanos kUnused = -1;

  Open& slot_of(Key key) { return open_[(key.first + key.second / 8) % kMostTracks]; }

  [[gnu::always_inline]] bool absorb(Key key, const Cell& cell, double weight) {
    if (open_.empty()) return false;
    Open& slot = slot_of(key);
    if (slot.key != key || slot.grain <= 0 || hull(slot.cell.span, cell.span).length() > slot.grain)
      return false;
    slot.cell.absorb(cell);
    slot.weight += weight;
    return true;
  }

  [[gnu::noinline]] Track<Cell>& open(Key key, auto name, Cell cell, double weight) {
    open_.resize(kMostTracks);
    Open& slot = slot_of(key);
    const bool same = slot.grain != kUnused && slot.key == key;
    close(slot);
    const std::size_t track = same ? slot.track : look_up(key, name);
    slot = {key, tracks_[track].history.grain(), weight, cell, track};
    return tracks_[track];
  }

  std::size_t look_up(Key key, auto name) {
    if (const auto found = index_.find(key); found != index_.end()) return found->second;
    if (tracks_.size() == kMostTracks) drop_lighter_half();
    tracks_.push_back({.key = key, .other = name()});
    return index_[key] = tracks_.size() - 1;
  }

  void close(Open& slot) {
    if (std::exchange(slot.grain, kUnused) == kUnused) return;
    Track<Cell>& track = tracks_[slot.track];
    track.weight += slot.weight;
    cells_ -= track.history.cells().size();
    track.history.add(slot.cell, most_in_track_);
    cells_ += track.history.cells().size();
    if (cells_ <= kMostCells) return;
    most_in_track_ = std::min(most_in_track_ / 2, std::max(kMostCells / tracks_.size(), longest() / 2));
    for (Track<Cell>& each : tracks_) {
      each.history.reduce_to(most_in_track_ / 2);
      each.history.shrink();
    }
    recount();
  }

  std::size_t longest() const {
    std::size_t most = 0;
    for (const Track<Cell>& track : tracks_) most = std::max(most, track.history.cells().size());
    return most;
  }

  void sort_by_weight() {
    finish();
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
  std::vector<Open> open_;
  std::size_t cells_ = 0;
  std::size_t most_in_track_ = kMostInTrack;
};

}  // namespace patlab::analysis
