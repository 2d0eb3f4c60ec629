#include <gtest/gtest.h>

#include "detect/patterns/block_testing.h"
#include "detect/testing.h"

namespace patlab::detect {
namespace {

constexpr const char* kAtLimit = "0 cpu=0 vmscan:mm_vmscan_memcg_reclaim_begin order=0 context.tid=7\n";
constexpr const char* kAnothersLimit = "0 cpu=0 vmscan:mm_vmscan_memcg_reclaim_begin order=0 context.tid=8\n";
constexpr const char* kKswapd = "0 cpu=0 vmscan:mm_vmscan_kswapd_wake order=0 context.tid=40\n";
constexpr const char* kEnabled = "enabled vmscan:mm_vmscan_direct_reclaim_begin order=0\n";

// Thread 7 reads 5 MB in 400 ms, and waits for half of that time.
RequestStream pass(int number, const char* rwbs = "RA") {
  return {.count = 40,
          .from = number * 400 * kMillisecond,
          .every = 10 * kMillisecond,
          .service_time = 5 * kMillisecond,
          .rwbs = rwbs,
          .kb = 128,
          .stride_kb = 128};
}

Diagnosis examine(const std::vector<RequestStream>& streams, const std::string& head) {
  return diagnose_text("memory-thrashing", block_trace(streams, kEnabled + head));
}

const std::string kFound = "400 ms..1.20 s by thread 7 on thread 7 lost 400 ms";

TEST(MemoryThrashing, TheSameSectorsAreReadAgainAtACgroupsLimit) {
  const Diagnosis diagnosis = examine({pass(0), pass(1), pass(2)}, kAtLimit);
  EXPECT_EQ(brief(diagnosis), kFound);
  EXPECT_EQ(evidence(diagnosis, "reread_mb"), 10);
  EXPECT_TRUE(diagnosis.findings.at(0).summary.starts_with("With its cgroup"));
}

TEST(MemoryThrashing, NewDataIsNoRefault) {
  RequestStream stream = pass(0);
  stream.count = 120;
  EXPECT_EQ(brief(examine({stream}, kAtLimit)), "quiet");
  stream.kb = 4, stream.stride_kb = 4;
  EXPECT_EQ(brief(examine({stream}, kAtLimit)), "quiet");
}

TEST(MemoryThrashing, ItTakesReclaimThatConcernsTheReader) {
  EXPECT_EQ(brief(examine({pass(0), pass(1), pass(2)}, "")), "quiet");
  EXPECT_EQ(brief(examine({pass(0), pass(1), pass(2)}, kAnothersLimit)), "quiet");
  EXPECT_EQ(brief(examine({pass(0), pass(10), pass(11)}, kAtLimit)), "quiet");
}

TEST(MemoryThrashing, KswapdEvictsTheCacheButDoesNotExplainDirectReads) {
  const Diagnosis diagnosis = examine({pass(0), pass(1), pass(2)}, kKswapd);
  EXPECT_EQ(brief(diagnosis), kFound);
  EXPECT_TRUE(diagnosis.findings.at(0).summary.starts_with("With the machine"));
  EXPECT_EQ(brief(examine({pass(0, "R"), pass(1, "R"), pass(2, "R")}, kKswapd)), "quiet");
}

TEST(MemoryThrashing, WhatWasSwappedOutComesBack) {
  EXPECT_EQ(brief(examine({pass(0, "W"), pass(1, "R"), pass(2, "R")}, kAtLimit)), kFound);
  EXPECT_EQ(brief(examine({pass(0, "W"), pass(1, "W"), pass(2, "W")}, kAtLimit)), "quiet");
}

TEST(MemoryThrashing, ABriefOrACheapRepeatDoesNoHarm) {
  EXPECT_EQ(brief(examine({pass(0), pass(1)}, kAtLimit)), "quiet");
  std::vector passes{pass(0), pass(1), pass(2), pass(3), pass(4)};
  for (RequestStream& each : passes) each.service_time = 1800 * kMicrosecond;
  EXPECT_EQ(brief(examine(passes, kAtLimit)), "quiet");
}

TEST(MemoryThrashing, SilenceHasToBeEarned) {
  EXPECT_EQ(brief(diagnose_text("memory-thrashing", block_trace({pass(0), pass(1), pass(2)}))), "no-data");
  const std::string loss = "0..1000000000 cpu=0 lost count=40\n";
  EXPECT_EQ(brief(examine({pass(0), pass(1), pass(2)}, kAtLimit + loss)), "inconclusive");
}

}  // namespace
}  // namespace patlab::detect
