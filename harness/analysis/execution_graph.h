#pragma once

#include <array>
#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/clock_fit.h"
#include "analysis/wake_graph.h"

namespace patlab::analysis {

// A thread from its birth to its exit, as far as the trace goes. Its serial is its place in lives().
struct Life {
  model::Thread thread;
  Span span;
  std::uint32_t host = 0;
  std::uint32_t latest = 0;  // Its last segment.
};

struct Host {
  std::string name;
  WakeGraph::Index first_segment = 0, end_segment = 0;
  std::optional<ClockFit> clock;  // Once aligned.
  std::size_t crossings = 0;      // The packets that aligned it.
};

// All that the wake graphs of some hosts ever held, at 24 bytes a segment. Memory grows with the trace.
class ExecutionGraph {
 public:
  using Index = WakeGraph::Index;
  using Segment = WakeGraph::Segment;

  // Lives and segments belong to the host that was added last.
  void add_host(std::string name);
  Life& add_life();
  Index add(Life& life, Span span, Edge edge, Index link);
  // Says which segment sent the packet that ended a sleep.
  void link(Index sleep, Index sender) { node(sleep).link = static_cast<std::uint32_t>(sender); }
  // Moves a host's times to another clock.
  void align(std::uint32_t host, const ClockFit& clock, std::size_t crossings);

  // A thread's segments leave no gap: they are kUnknown where the trace does not say.
  [[gnu::always_inline]] std::optional<Segment> find(Index index) const {
    if (index == 0) return std::nullopt;
    const Node& at = node(index);
    const Nanos begin = at.earlier == 0 ? WakeGraph::kDawn : node(at.earlier).end;
    return Segment{
        .span = {begin, at.end}, .earlier = at.earlier, .link = at.link, .serial = at.life, .edge = at.edge};
  }
  const model::Thread& thread_of(const Segment& segment) const { return lives_[segment.serial].thread; }
  const Life& life_of(const model::Thread& thread) const { return lives_[thread.serial]; }
  const std::deque<Life>& lives() const { return lives_; }
  const std::vector<Host>& hosts() const { return hosts_; }
  std::size_t size() const { return size_; }

 private:
  struct Node {
    Nanos end;
    std::uint32_t earlier, link, life;
    Edge edge;
  };

  // 6 MB, which is a whole number of huge pages. They spare most page faults.
  static constexpr std::size_t kHugePage = 2 << 20, kNodesInBlock = 1 << 18;
  struct alignas(kHugePage) Block {
    std::array<Node, kNodesInBlock> nodes;
  };

  Node& node(Index index) const { return blocks_[index / kNodesInBlock]->nodes[index % kNodesInBlock]; }
  void grow();
  void push(Life& life, Nanos end, Edge edge, Index link);

  std::vector<std::unique_ptr<Block>> blocks_;
  std::future<std::unique_ptr<Block>> next_block_;
  std::size_t size_ = 0;
  std::deque<Life> lives_;
  std::vector<Host> hosts_;
};

}  // namespace patlab::analysis
