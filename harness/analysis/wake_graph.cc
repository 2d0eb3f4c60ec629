#include "analysis/wake_graph.h"

#include <array>
#include <utility>

namespace patlab::analysis {
namespace {

using model::State;
using model::Thread;
using model::Waker;

constexpr std::size_t kFirstCapacity = 1024;
constexpr int kMostCpusBudgeted = 32;

Edge edge_of(Waker waker) {
  switch (waker) {
    case Waker::kTimer: return Edge::kTimer;
    case Waker::kNetwork: return Edge::kNetwork;
    case Waker::kBlockDevice: return Edge::kBlockDevice;
    case Waker::kUserInput: return Edge::kUserInput;
    case Waker::kUnknown: return Edge::kUnknown;
    default: return Edge::kBlocked;
  }
}

}  // namespace

std::string_view name_of(Edge edge) {
  return std::array{"running", "preempted",    "interrupted", "blocked", "timer",
                    "network", "block-device", "user-input",  "unknown"}[static_cast<int>(edge)];
}

WakeGraph::WakeGraph(model::Model& model)
    : threads_(model.use<model::Threads>()),
      interrupts_(model.use<model::Interrupts>()),
      scheduler_(model.use<model::Scheduler>()),
      ring_(kFirstCapacity) {
  for (auto* ended : {&scheduler_.ran, &scheduler_.waited, &scheduler_.slept}) {
    ended->connect([this](const model::Stretch& stretch) { on_stretch(stretch); });
  }
  scheduler_.waking.connect([this](const model::Waking& waking) { on_waking(waking); });
  scheduler_.lost.connect(
      [this](const trace::Loss& loss) { known_since_ = std::max(known_since_, loss.span.end); });
  threads_.retired.connect([this](const model::ThreadMoment& gone) { on_retired(gone.thread); });
}

void WakeGraph::show_interrupts() {
  if (std::exchange(shows_interrupts_, true)) return;
  interrupts_.returned.connect([this](const model::Interruption& handler) {
    const Thread* thread = scheduler_.running(handler.cpu);
    if (thread == nullptr) return;
    cut_run(*thread, handler.span.begin);
    cut_run(*thread, handler.span.end, Edge::kInterrupted);
  });
}

void WakeGraph::on_stretch(const model::Stretch& stretch) {
  Track& track = tracks_[stretch.thread];
  Span span{track.joined ? track.frontier : stretch.span.begin, stretch.span.end};
  if (stretch.state == State::kBlocked) {
    const bool woken = stretch.next != State::kUnknown;
    // The time that a wake-up takes to arrive is no longer the waker's: it joins the wait for a CPU.
    if (woken) span.end = std::min(span.end, stretch.cause.time);
    append(stretch.thread, span, woken ? edge_of(stretch.cause.waker) : Edge::kBlocked,
           stretch.cause.waker == Waker::kThread ? track.waker : 0);
  } else if (stretch.state == State::kRunnable) {
    append(stretch.thread, span, Edge::kPreempted, stretch.cpu < 0 ? 0 : latest_run_[stretch.cpu]);
  } else {
    Index& latest_run = latest_run_[stretch.cpu];
    latest_run = append(stretch.thread, span, Edge::kRunning, latest_run);
  }
  track.joined = stretch.next != State::kUnknown;
}

void WakeGraph::on_waking(const model::Waking& waking) {
  const Index waker = waking.cause.thread != nullptr ? cut_run(*waking.cause.thread, waking.cause.time) : 0;
  Track& track = tracks_[waking.thread];
  track.waker = waker;
  // A thread that is first seen as it is woken was asleep, or not yet born: its past is its waker's.
  if (track.latest == 0 && scheduler_.status(waking.thread).state == State::kUnknown &&
      known_since_ <= waking.cause.time) {
    append(waking.thread, {known_since_, waking.cause.time}, edge_of(waking.cause.waker), waker);
    track.joined = true;
  }
}

void WakeGraph::on_retired(const Thread& thread) {
  const Index index = latest(thread);
  if (index == 0 || store_) return;
  departed_.emplace(thread.serial, Departed{thread, index});
  departure_order_.push_back(thread.serial);
}

WakeGraph::Index WakeGraph::cut_run(const Thread& thread, Nanos time, Edge edge) {
  const model::Scheduler::Status& status = scheduler_.status(thread);
  if (status.state != State::kRunning) return 0;
  Track& track = tracks_[thread];
  const Nanos begin = std::exchange(track.joined, true) ? track.frontier : status.since;
  Index& latest_run = latest_run_[status.cpu];
  return latest_run = append(thread, {begin, time}, edge, latest_run);
}

WakeGraph::Index WakeGraph::append(const Thread& thread, Span span, Edge edge, Index link) {
  if (size() == ring_.size()) [[unlikely]]
    make_room(span.end);
  span.end = std::max(span.begin, span.end);
  Track& track = tracks_[thread];
  track.frontier = span.end;
  if (store_) return track.latest = store_(thread, span, edge, link);
  ring_[next_ & (ring_.size() - 1)] = {span,          track.latest,    link, &thread,
                                       thread.serial, thread.priority, edge};
  return track.latest = next_++;
}

void WakeGraph::make_room(Nanos now) {
  Nanos reach = now - history_;
  threads_.for_each([&](const Thread& thread) {
    // A sleep that has just ended is asked about next, so it counts until the thread runs.
    const model::Scheduler::Status& status = scheduler_.status(thread);
    if (status.state == State::kBlocked) reach = std::min(reach, status.since);
    const Track* track = tracks_.find(thread);
    if (status.state != State::kRunnable || !status.woken || track == nullptr) return;
    const Segment* last = find(track->latest);
    reach =
        std::min(reach, last != nullptr && last->edge == Edge::kBlocked ? last->span.begin : track->frontier);
  });
  while (first_ < next_ && find(first_)->span.end < reach) ++first_;
  if (ring_.size() >= kSegmentsPerCpu * std::clamp(scheduler_.cpus(), 1, kMostCpusBudgeted)) {
    first_ = std::max(first_, next_ - ring_.size() / 4 * 3);
  }
  if (size() > ring_.size() / 4 * 3) {
    std::vector<Segment> larger(ring_.size() * 2);
    for (Index index = first_; index < next_; ++index) larger[index & (larger.size() - 1)] = *find(index);
    ring_ = std::move(larger);
  }
  while (!departure_order_.empty() && departed_.at(departure_order_.front()).latest < first_) {
    departed_.erase(departure_order_.front());
    departure_order_.pop_front();
  }
}

WakeGraph::Index WakeGraph::latest(const Thread& thread) const {
  if (const Track* track = tracks_.find(thread)) return track->latest;
  const auto gone = departed_.find(thread.serial);
  return gone != departed_.end() ? gone->second.latest : 0;
}

WakeGraph::Segment WakeGraph::open_segment(const Thread& thread, Nanos now) const {
  const model::Scheduler::Status& status = scheduler_.status(thread);
  const Track* known = tracks_.find(thread);
  const Track track = known != nullptr ? *known : Track{};
  const Nanos begin = status.state == State::kUnknown ? now : track.joined ? track.frontier : status.since;
  const Edge edge = std::array{Edge::kUnknown, Edge::kRunning, Edge::kPreempted,
                               Edge::kBlocked}[static_cast<int>(status.state)];
  const Index* run = edge == Edge::kPreempted ? latest_run_.find(status.cpu) : nullptr;
  return {{begin, std::max(begin, now)},
          latest(thread),
          run != nullptr ? *run : 0,
          &thread,
          thread.serial,

          thread.priority,
          edge};
}

const Thread& WakeGraph::thread_of(const Segment& segment) const {
  return segment.place->serial == segment.serial ? *segment.place : departed_.at(segment.serial).thread;
}

}  // namespace patlab::analysis
