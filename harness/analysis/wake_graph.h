#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <unordered_map>
#include <vector>

#include "model/scheduler.h"

namespace patlab::analysis {

// What a thread was doing or waiting for.
enum class Edge : std::uint8_t {
  kRunning,
  kPreempted,    // Runnable, but not on a CPU.
  kInterrupted,  // Only after WakeGraph::show_interrupts().
  kBlocked,      // On a thread or a handler that the path cannot follow, or still asleep.
  kTimer,
  kNetwork,
  kBlockDevice,
  kUserInput,
  kUnknown,
};
inline constexpr std::size_t kEdges = static_cast<std::size_t>(Edge::kUnknown) + 1;
std::string_view name_of(Edge edge);
constexpr bool is_sleep(Edge edge) { return edge >= Edge::kBlocked && edge <= Edge::kUserInput; }

// Every thread's stretches, joined by wake-ups. It is built as the trace is read, and forgets what ended
// before the oldest sleep still going on, since no path will lead there. Threads that sleep through the whole
// trace would keep everything, so the oldest segments also go once there are kSegmentsPerCpu for each CPU.
class WakeGraph {
 public:
  static constexpr std::size_t kSegmentsPerCpu = 1 << 14;

  static constexpr Nanos kDawn = std::numeric_limits<Nanos>::min();

  using Index = std::uint64_t;  // 0 is none.
  // Stores a thread's next segment, and returns its index.
  using Store = std::function<Index(const model::Thread&, Span, Edge, Index link)>;

  struct Segment {
    Span span;
    Index earlier;  // The same thread's segment before this one.
    // For a sleep, the waker's segment that ends at the wake-up. For any other, the CPU's latest run before
    // it.
    Index link;
    const model::Thread* place;  // See thread_of().
    std::uint64_t serial;
    std::int32_t priority;
    Edge edge;
  };

  explicit WakeGraph(model::Model& model);

  model::Coverage coverage() const { return scheduler_.coverage(); }

  // Also keeps this much of the recent past, for paths that do not belong to a sleep.
  void retain(Nanos history) { history_ = std::max(history_, history); }
  // Keeps nothing itself from now on: see ExecutionGraph.
  void store_in(Store store) { store_ = std::move(store); }
  // Cuts interrupt handlers out of the runs that they interrupt.
  void show_interrupts();

  // Ends a segment of a running thread here, for a link to lead to. 0 if the thread is not running.
  Index cut_run(const model::Thread& thread, Nanos time, Edge edge = Edge::kRunning);

  // The thread's latest finished segment, also after its exit for as long as that is kept.
  Index latest(const model::Thread& thread) const;
  // The stretch that it is in, up to `now`. Its edge is kUnknown if there is none.
  Segment open_segment(const model::Thread& thread, Nanos now) const;
  // Null once forgotten. Valid until the next event.
  const Segment* find(Index index) const {
    return index >= first_ && index < next_ ? &ring_[index & (ring_.size() - 1)] : nullptr;
  }
  // Also after the thread's exit.
  const model::Thread& thread_of(const Segment& segment) const;
  std::size_t size() const { return next_ - first_; }

 private:
  struct Track {
    Index latest = 0;
    Index waker = 0;     // Of the wake-up that is on its way.
    Nanos frontier = 0;  // Where the next segment begins, if `joined`.
    bool joined = false;
  };
  struct Departed {
    model::Thread thread;
    Index latest;
  };

  void on_stretch(const model::Stretch& stretch);
  void on_waking(const model::Waking& waking);
  void on_retired(const model::Thread& thread);
  Index append(const model::Thread& thread, Span span, Edge edge, Index link);
  void make_room(Nanos now);

  model::Threads& threads_;
  model::Interrupts& interrupts_;
  model::Scheduler& scheduler_;
  std::vector<Segment> ring_;  // Its size is a power of two.
  Index first_ = 1, next_ = 1;
  model::PerThread<Track> tracks_;
  model::PerCpu<Index> latest_run_;
  std::unordered_map<std::uint64_t, Departed> departed_;  // By serial.
  std::deque<std::uint64_t> departure_order_;
  Nanos known_since_ = kDawn;
  Nanos history_ = 0;
  Store store_;
  bool shows_interrupts_ = false;
};

}  // namespace patlab::analysis
