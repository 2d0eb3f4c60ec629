#pragma once

#include <array>
#include <functional>

#include "analysis/execution_graph.h"

namespace patlab::analysis {

// A piece of a critical path.
struct Step {
  const model::Thread& thread;  // May have exited.
  Span span;
  Edge edge;
  int priority;       // The thread's, at the time.
  std::size_t depth;  // 0 for the path's own thread, 1 for the thread that it waited for, and so on.
  WakeGraph::Index link;
  Nanos since = 0;  // When the thread entered this state, which may be before the step.
};
using StepVisitor = std::function<void(const Step&)>;

enum class Algorithm : std::uint8_t {
  kBounded,    // A waker stands in for a sleep, and the path then returns to the sleeper.
  kUnbounded,  // The path stays with the waker, as far back as that leads.
  kForward,    // Tries each thread that the path wakes, and drops those that sleep. May find no path.
};
inline constexpr std::array<std::string_view, 3> kAlgorithmNames{"bounded", "unbounded", "forward"};

// The bounded backward critical path: each sleep that a thread ended is replaced by that thread's own path
// over the same time, and no further back. Steps come latest first and cover `span` exactly; what the trace
// or the graph no longer knows is kUnknown. `span` ends no later than the current event.
void walk_critical_path(const WakeGraph& graph, const model::Thread& thread, Span span,
                        const StepVisitor& visit);

// The same on a whole trace, by any algorithm. `visit_sleep` gets each sleep that other steps stand in for.
void walk_critical_path(const ExecutionGraph& graph, const Life& life, Span span, Algorithm algorithm,
                        const StepVisitor& visit, const StepVisitor& visit_sleep = {});

// Who had the CPU during a kPreempted step, latest first. Idle time is left out.
void walk_preempters(const WakeGraph& graph, const Step& step, const StepVisitor& visit);
void walk_preempters(const ExecutionGraph& graph, const Step& step, const StepVisitor& visit);

}  // namespace patlab::analysis
