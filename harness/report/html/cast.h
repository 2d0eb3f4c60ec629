#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "detect/finding.h"
#include "report/html/observed.h"

namespace patlab::report {

// What a picture is about: one run, or a run and its twin.
struct Scene {
  struct Side {
    const Observed& run;
    const analysis::Survey& survey;
  };
  std::vector<Side> sides;
  detect::Finding finding;  // The first side's.
  std::size_t detail = 0;   // About how many cells a chart may take for each side.
};

// Somebody whom a chart follows through each side of a scene.
struct Role {
  std::string part;  // "victim", "culprit", "peer", or empty.
  std::string name;
  int priority = model::Thread::kNicePriority;
  std::vector<std::vector<Party>> parties;  // By side.

  // Whether a track of that side is theirs.
  bool has(std::size_t side, const model::Thread& thread, const Party& other) const;
};

// For the words "victims", "culprits" and "peers" among `of`. Ids differ between runs, so in the twin a
// thread is found by its name, and a lock or a call site by its place within a page.
std::vector<Role> cast(const Scene& scene, const std::vector<std::string>& of);

// All of them as one.
Role crowd_of(const std::vector<Role>& roles);

bool is_same_place(const Party& a, const Party& b);

// The heaviest first.
template <class Cell>
std::vector<const analysis::Track<Cell>*> by_weight(const analysis::Tracks<Cell>& tracks, auto wanted) {
  std::vector<const analysis::Track<Cell>*> found;
  for (const auto& track : tracks.all()) {
    if (wanted(track)) found.push_back(&track);
  }
  std::ranges::stable_sort(found, std::greater(), &analysis::Track<Cell>::weight);
  return found;
}

}  // namespace patlab::report
