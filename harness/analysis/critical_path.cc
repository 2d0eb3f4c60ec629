#include "analysis/critical_path.h"

#include <absl/container/inlined_vector.h>

namespace patlab::analysis {
namespace {

using Index = WakeGraph::Index;
using Segment = WakeGraph::Segment;

bool has_waker(const Segment& segment) {
  return (segment.edge == Edge::kBlocked || segment.edge == Edge::kNetwork) && segment.link != 0;
}

// One thread's part of the path, from the cursor back to `bound`.
template <class Graph>
struct Leg {
  const model::Thread* thread;
  decltype(std::declval<Graph>().find(0)) segment;
  Nanos bound;
  std::size_t depth = 0;
};

template <class Graph>
void walk_back(const Graph& graph, const Leg<Graph>& start, Nanos cursor, bool bounded,
               const StepVisitor& visit, const StepVisitor& visit_sleep = {}) {
  absl::InlinedVector<Leg<Graph>, 16> legs{start};
  while (!legs.empty()) {
    Leg<Graph>& leg = legs.back();
    const auto& segment = leg.segment;
    const auto step_from = [&](Nanos begin, Edge edge, const Segment& of) {
      return Step{*leg.thread, {std::max(begin, leg.bound), cursor},
                  edge,        of.priority,
                  leg.depth,

                  of.link,     of.span.begin};
    };
    const auto take = [&](const Step& step) {
      visit(step);
      cursor = step.span.begin;
    };
    if (cursor <= leg.bound) {
      legs.pop_back();
    } else if (!segment || segment->span.end < cursor) {
      take(step_from(segment ? segment->span.end : leg.bound, Edge::kUnknown,
                     {.priority = leg.thread->priority}));
    } else if (segment->span.begin >= cursor) {
      leg.segment = graph.find(segment->earlier);
    } else if (const auto waker = graph.find(has_waker(*segment) ? segment->link : 0)) {
      const Nanos bound = bounded ? std::max(leg.bound, segment->span.begin) : leg.bound;
      if (segment->edge == Edge::kNetwork && waker->span.end < cursor) {
        take(step_from(std::max(bound, waker->span.end), Edge::kNetwork, *segment));
      }
      if (visit_sleep && cursor > std::max(bound, segment->span.begin)) {
        visit_sleep(step_from(segment->span.begin, segment->edge, *segment));
      }
      const Leg<Graph> next{&graph.thread_of(*waker), waker, bound, leg.depth + 1};
      // Only a leg that the path returns to is kept, so there are never more than threads asleep at once.
      if (bound == leg.bound) legs.pop_back();
      legs.push_back(next);
    } else {
      take(step_from(segment->span.begin, segment->edge, *segment));
    }
  }
}

void walk_runs_before(const auto& graph, const Step& step, const StepVisitor& visit) {
  if (step.edge != Edge::kPreempted) return;
  for (auto run = graph.find(step.link); run && run->span.end > step.span.begin;
       run = graph.find(run->link)) {
    const Span shared{std::max(run->span.begin, step.span.begin), std::min(run->span.end, step.span.end)};
    if (shared.length() <= 0) continue;
    visit({graph.thread_of(*run), shared, run->edge, run->priority, step.depth, 0});
  }
}

// The life's segment that holds the nanosecond after `time`, or its last one.
Index segment_at(const ExecutionGraph& graph, const Life& life, Nanos time) {
  Index index = life.latest;
  for (auto at = graph.find(index); at && at->span.begin > time; at = graph.find(index)) index = at->earlier;
  return index;
}

// Goes forward from `root`. A candidate path goes on along its thread and branches to each thread that it
// wakes. It dies where its thread sleeps until another wakes it.
std::vector<bool> candidates_from(const ExecutionGraph& graph, Index root, Nanos end) {
  std::vector<bool> reached(graph.size() + 1), decided(graph.size() + 1);
  decided[0] = true;
  std::vector<Index> next;
  for (const Host& host : graph.hosts()) next.push_back(host.first_segment);
  // A host's segments are in order of cause. It waits for another host where a packet came from there.
  for (bool moved = true; std::exchange(moved, false);) {
    for (std::size_t host = 0; host < next.size(); ++host) {
      for (Index& index = next[host]; index < graph.hosts()[host].end_segment; ++index) {
        const Segment segment = *graph.find(index);
        const bool waits = has_waker(segment) && segment.span.begin < std::min(segment.span.end, end);
        const Index from = waits ? segment.link : segment.earlier;
        if (!decided[from]) break;
        reached[index] = index == root || reached[from];
        moved = decided[index] = true;
      }
    }
  }
  return reached;
}

}  // namespace

void walk_critical_path(const WakeGraph& graph, const model::Thread& thread, Span span,
                        const StepVisitor& visit) {
  const Segment open = graph.open_segment(thread, span.end);
  walk_back(graph, {&thread, &open, span.begin}, span.end, true, visit);
}

void walk_critical_path(const ExecutionGraph& graph, const Life& life, Span span, Algorithm algorithm,
                        const StepVisitor& visit, const StepVisitor& visit_sleep) {
  const auto walk = [&](Span part) {
    walk_back(graph, {&life.thread, graph.find(life.latest), part.begin}, part.end,
              algorithm == Algorithm::kBounded, visit, visit_sleep);
  };
  if (algorithm != Algorithm::kForward || span.length() <= 0) return walk(span);

  // The candidate that reaches the end is read back along the links that it came by.
  const Index root = segment_at(graph, life, span.begin);
  if (!candidates_from(graph, root, span.end)[segment_at(graph, life, span.end - 1)]) return;
  const Segment first = *graph.find(root);
  const Nanos first_end = std::clamp(first.span.end, span.begin, span.end);
  walk({first_end, span.end});
  if (first_end == span.begin) return;
  visit({life.thread, {span.begin, first_end}, first.edge, first.priority, 0, first.link, first.span.begin});
}

void walk_preempters(const WakeGraph& graph, const Step& step, const StepVisitor& visit) {
  walk_runs_before(graph, step, visit);
}

void walk_preempters(const ExecutionGraph& graph, const Step& step, const StepVisitor& visit) {
  walk_runs_before(graph, step, visit);
}

}  // namespace patlab::analysis
