#pragma once

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "analysis/lock_model.h"

namespace patlab::judge {

// What a workload saw of its lock by its own clock. It alone defines the true class.
struct LockWitness {
  double contended_share = 0;
  double hold_ticks = 0;

  analysis::LockClass kind() const;
  // Within a factor of two of a value at which the class changes.
  bool is_near_a_boundary() const;
};

// One contest of the generator.
struct LockPoint {
  double threads = 0;
  double set_hold_ticks = 0;
  double set_load = 0;
  LockWitness witness;
  analysis::LockFeatures features{};  // From the trace.
};

// Joins the lines that the generator printed with the locks in its trace.
std::vector<LockPoint> join_lock_points(std::string_view printed,
                                        const std::vector<analysis::MeasuredLock>& locks);

std::vector<LockPoint> read_lock_points(const std::filesystem::path& file);
void write_lock_points(const std::filesystem::path& file, const std::vector<LockPoint>& points);

analysis::LockTraining train_on(const std::vector<LockPoint>& points, std::uint64_t seed);

struct LockScore {
  struct Tally {
    std::int64_t points = 0;
    std::int64_t right = 0;
    std::int64_t right_by_cluster = 0;  // Had the nearest centroid decided.
  };
  Tally all, near_boundaries, elsewhere;
  std::array<std::array<std::int64_t, 4>, 3> confusion{};  // By true class, then by the class given.
};
LockScore score(const analysis::LockModel& model, const std::vector<LockPoint>& points);

}  // namespace patlab::judge
