#include "loop/markers.h"

#include <gtest/gtest.h>

namespace patlab::loop {
namespace {

std::string fault_of(const std::string& perf_lines) {
  return lost_markers(trace::text_trace(R"(
    10 cpu=0 timer_itimer_state interval_sec=7364980
    15 cpu=0 timer_itimer_state interval_sec=7364980
    tracer perf
    20 cpu=0 timer:itimer_state interval_sec=7364980
  )" + perf_lines))
      .value_or("");
}

TEST(Markers, EachTracerHasToHaveBoth) {
  EXPECT_EQ(fault_of("30 cpu=1 timer:itimer_state interval_sec=7364980"), "");
  EXPECT_EQ(fault_of("30 cpu=1 timer:itimer_state interval_sec=1"),
            "perf's trace has 1 of the window's 2 markers");
  EXPECT_EQ(fault_of("25..40 cpu=0 lost count=9"),
            "events were lost, and perf's trace has 1 of the window's 2 markers");
}

}  // namespace
}  // namespace patlab::loop
