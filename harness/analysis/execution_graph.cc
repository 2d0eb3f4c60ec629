#include "analysis/execution_graph.h"

#include <sys/mman.h>

#include "base/error.h"

namespace patlab::analysis {

void ExecutionGraph::add_host(std::string name) {
  hosts_.push_back({std::move(name), size() + 1, size() + 1});
}

Life& ExecutionGraph::add_life() {
  return lives_.emplace_back(
      Life{.thread = {.serial = lives_.size()}, .host = static_cast<std::uint32_t>(hosts_.size() - 1)});
}

ExecutionGraph::Index ExecutionGraph::add(Life& life, Span span, Edge edge, Index link) {
  const Nanos frontier = life.latest == 0 ? WakeGraph::kDawn : node(life.latest).end;
  if (span.begin > frontier) push(life, span.begin, Edge::kUnknown, 0);
  const Nanos end = std::max(span.end, frontier);
  // With no link that leads forward in time, no path can go round in a circle.
  const bool leads_forward = edge == Edge::kBlocked && link != 0 && node(link).end > end;
  push(life, end, edge, leads_forward ? 0 : link);
  return life.latest;
}

// Zeroing a block takes the kernel about as long as filling it takes us, so another thread asks for the next.
void ExecutionGraph::grow() {
  const auto make_block = [](bool touched) {
    auto block = std::make_unique_for_overwrite<Block>();
    madvise(block.get(), sizeof(Block), MADV_HUGEPAGE);
    if (touched) madvise(block.get(), sizeof(Block), MADV_POPULATE_WRITE);
    return block;
  };
  blocks_.push_back(next_block_.valid() ? next_block_.get() : make_block(false));
  if (blocks_.size() > 1) next_block_ = std::async(make_block, true);
}

void ExecutionGraph::push(Life& life, Nanos end, Edge edge, Index link) {
  const Index index = hosts_.back().end_segment++;
  if (index > UINT32_MAX)
    fail("the trace is too long for a critical path: it has over {} segments", UINT32_MAX);
  if (index / kNodesInBlock == blocks_.size()) grow();
  size_ = index;
  node(index) = {end, life.latest, static_cast<std::uint32_t>(link),
                 static_cast<std::uint32_t>(life.thread.serial), edge};
  life.latest = static_cast<std::uint32_t>(index);
}

void ExecutionGraph::align(std::uint32_t host, const ClockFit& clock, std::size_t crossings) {
  hosts_[host].clock = clock;
  hosts_[host].crossings = crossings;
  if (clock.offset == 0 && clock.drift == 0) return;
  for (Index index = hosts_[host].first_segment; index < hosts_[host].end_segment; ++index) {
    node(index).end = clock.aligned(node(index).end);
  }
  for (Life& life : lives_) {
    if (life.host == host) life.span = {clock.aligned(life.span.begin), clock.aligned(life.span.end)};
  }
}

}  // namespace patlab::analysis
