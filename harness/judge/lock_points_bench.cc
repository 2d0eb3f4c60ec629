#include <benchmark/benchmark.h>

#include "judge/lock_points.h"
#include "testing/paths.h"

namespace patlab::judge {
namespace {

void train_locks(benchmark::State& state) {
  const std::vector<LockPoint> points =
      read_lock_points(testing::source_dir() / "models" / "locks-training.csv");
  while (state.KeepRunning()) benchmark::DoNotOptimize(train_on(points, 1));
}
BENCHMARK(train_locks);

}  // namespace
}  // namespace patlab::judge
