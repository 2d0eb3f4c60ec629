#include <gmock/gmock.h>

#include <map>
#include <set>

#include "base/json.h"
#include "testing/paths.h"
#include "testing/program.h"

namespace patlab::cli {
namespace {

using Names = std::set<std::string>;

// These are ordinary machines at ordinary work: a package install, a download, a copy, idle daemons.
TEST(PublicTraces, AreQuietWhereTheirEventsAllowAndHaveNoDataElsewhere) {
  SKIP_WITHOUT_OUTSIDE_TRACES();
  const Names from_switches{"priority-inversion", "scheduler-latency", "suboptimal-threading",
                            "thread-swamping", "unfair-scheduling"};
  const std::map<std::string, Names> also_quiet{
      {"tracevizlab/apt", {"improper-io-workload", "io-scheduler-overhead", "long-sleep"}},
      {"tracevizlab/cat", {"improper-io-workload", "io-scheduler-overhead", "long-sleep", "memory-leak"}},
      {"tracevizlab/wget-first", {"long-sleep"}},
      {"tracecompass/bug446190",
       {"improper-io-workload", "io-scheduler-overhead", "long-sleep", "memory-fragmentation"}},
      {"tracecompass/perf-taskset2", {}},
      {"tracecompass/synctraces", {"improper-io-workload", "io-scheduler-overhead"}},
      {"tracecompass-incubator/critical-path", {}},
      {"lisa/sched", {}}};
  // A pattern that this test does not name may have either status, so that a new one needs no edit here.
  Names pinned{"asymmetric-contention", "branch-mispredicts",
               "busy-waiting",          "cache-misses",
               "compaction-overhead",   "excessive-synchronization",
               "lock-bottleneck",       "oom-kill",
               "tcp-retransmits",       "tlb-misses",
               "writeback-spikes"};
  for (const auto& [trace, quiet] : also_quiet) pinned.insert(quiet.begin(), quiet.end());
  for (const auto& [trace, quiet] : also_quiet) {
    const Output output = testing::run_patlab({"detect", "--json", testing::outside_dir() / trace});
    const Json result = parse_json(output.out, output.err);
    EXPECT_EQ(result.at("findings"), Json::array()) << trace;
    for (const Json& detector : result.at("detectors")) {
      const std::string pattern = detector.at("pattern");
      const std::string status = detector.at("status");
      const bool sees = from_switches.contains(pattern) || quiet.contains(pattern);
      if (sees || pinned.contains(pattern)) {
        EXPECT_EQ(status, sees ? "quiet" : "no-data") << trace << ": " << pattern;
      } else {
        EXPECT_THAT(status, ::testing::AnyOf("quiet", "no-data")) << trace << ": " << pattern;
      }
    }
  }
}

}  // namespace
}  // namespace patlab::cli
