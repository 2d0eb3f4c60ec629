#include <algorithm>

#include "analysis/thread_path.h"
#include "base/span_json.h"
#include "judge/examiner.h"

namespace patlab::judge {
namespace {

using analysis::PathSegment;
using Timeline = std::vector<PathSegment>;

constexpr double kLeastRight = 0.95;

Nanos time_in(const Timeline& path, Span span, auto counts) {
  Nanos time = 0;
  for (const PathSegment& segment : path) {
    if (counts(segment.life->thread.tid, name_of(segment.edge))) time += overlap(segment.span, span);
  }
  return time;
}

// A leg names one thread and its state, and says for how long in all that thread was preempted instead.
Nanos right_in_leg(const Timeline& path, const Json& leg, Span span) {
  const int tid = leg.at("tid");
  const auto time_as = [&](std::string_view state) {
    return time_in(path, span, [&](int on, std::string_view in) { return on == tid && in == state; });
  };
  const Nanos preempted = std::clamp<Nanos>(leg.at("preempted_ns"), 0, span.length());
  return std::min(time_as(leg.at("state").get<std::string>()), span.length() - preempted) +
         std::min(time_as("preempted"), preempted);
}

// The workload cannot time a handover. It knows that the path stays among its own threads, which are
// runnable or in the wait on either side.
Nanos right_between(const Timeline& path, const Json& before, const Json& after,
                    const std::vector<int>& cast) {
  const std::array<std::string, 4> states{"running", "preempted", before.at("state"), after.at("state")};
  return time_in(path, {before.at("end_ns"), after.at("begin_ns")}, [&](int tid, std::string_view state) {
    return std::ranges::count(cast, tid) > 0 && std::ranges::count(states, state) > 0;
  });
}

Examination examine_path(const Planted& planted, const trace::Trace& trace) {
  const Json& details = planted.truth.details;
  if (!planted.truth.span) fail("the inducer states no interval");
  const Span whole = *planted.truth.span;
  analysis::Execution execution;
  const auto summary = analysis::path_of_thread(trace, details.at("leader"), whole, execution);
  const Timeline path = summary ? summary->timeline : Timeline();

  const std::vector<int> cast = details.at("cast");
  Nanos in_legs = 0, right_in_legs = 0, right_in_handovers = 0;
  const Json* before = nullptr;
  for (const Json& leg : details.at("legs")) {
    const Span span = get_span(leg).value_or(Span{});
    in_legs += span.length();
    right_in_legs += right_in_leg(path, leg, span);
    if (before != nullptr) right_in_handovers += right_between(path, *before, leg, cast);
    before = &leg;
  }
  const double overall = ratio(right_in_legs + right_in_handovers, whole.length());
  const double strictly = ratio(right_in_legs, in_legs);
  Examination result{.seen = fmt::format("{:.1f}% of the path is right, and {:.1f}% of its timed legs",
                                         100 * overall, 100 * strictly),
                     .signal = std::min(overall, strictly)};
  if (result.signal < kLeastRight) {
    result.faults.push_back(fmt::format("only {}; both must be {:.0f}%", result.seen, 100 * kLeastRight));
  }
  return result;
}

const Registration kExaminer({"critical-path", "right_share", analysis::execution_probes, examine_path});

}  // namespace
}  // namespace patlab::judge
