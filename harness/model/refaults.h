#pragma once

#include <absl/container/flat_hash_map.h>

#include "model/block.h"

namespace patlab::model {

// Reads that fetch what was in memory a moment ago: their sectors were read or written lately, and memory is
// being reclaimed.
class Refaults {
 public:
  explicit Refaults(Model& model);

  Coverage coverage() const { return coverage_; }

  struct Refault {
    const BlockRequest& request;
    bool at_cgroup_limit;  // Otherwise the machine is short of memory.
  };
  Signal<Refault> completed;

 private:
  // A bit for each page, by device and stretch of 64 pages.
  using Pages = absl::flat_hash_map<std::pair<DeviceId, std::uint64_t>, std::uint64_t>;
  struct OwnReclaim {
    Nanos time;
    bool at_cgroup_limit;
  };

  void on_request(const BlockRequest& request);
  bool remember(const BlockRequest& request);

  Coverage coverage_;
  Pages recent_, older_;
  Nanos recent_since_ = 0;
  absl::flat_hash_map<std::int32_t, OwnReclaim> by_family_;  // The latest.
  Nanos machine_reclaimed_ = std::numeric_limits<Nanos>::min();
};

}  // namespace patlab::model
