#include "trace/merge.h"

#include <algorithm>
#include <array>
#include <bit>

namespace patlab::trace {
namespace {

constexpr Nanos kEnded = std::numeric_limits<Nanos>::max();

// Finds the stream whose next event is the earliest; of equal times the lower stream's. Each node keeps the
// loser of its match, so a new time replays one path to the root.
class Tournament {
 public:
  explicit Tournament(const std::vector<Nanos>& times) : losers_(std::bit_ceil(times.size())) {
    const std::size_t leaves = losers_.size();
    std::vector<Entry> winners(2 * leaves);
    for (std::size_t i = 0; i < leaves; ++i)
      winners[leaves + i] = {i < times.size() ? times[i] : kEnded, static_cast<std::int64_t>(i)};
    for (std::size_t node = leaves - 1; node > 0; --node)
      std::tie(winners[node], losers_[node]) = std::minmax(winners[2 * node], winners[2 * node + 1]);
    winner_ = winners[1];
  }

  bool over() const { return winner_.time == kEnded; }
  std::size_t winner() const { return winner_.stream; }

  // With masks, since no branch predictor can guess which CPU's event comes next.
  void advance_winner(Nanos time) {
    std::int64_t stream = winner_.stream;
    for (std::size_t node = (losers_.size() + stream) / 2; node > 0; node /= 2) {
      Entry& rival = losers_[node];
      const std::int64_t swap =
          -static_cast<std::int64_t>(rival.time - (rival.stream < stream ? 1 : 0) < time);
      const std::int64_t times = (rival.time ^ time) & swap, streams = (rival.stream ^ stream) & swap;
      rival = {rival.time ^ times, rival.stream ^ streams};
      time ^= times;
      stream ^= streams;
    }
    winner_ = {time, stream};
  }

 private:
  struct Entry {
    Nanos time;
    std::int64_t stream;
    auto operator<=>(const Entry&) const = default;
  };

  std::vector<Entry> losers_;
  Entry winner_;
};

Nanos first_time(std::span<const Event> events) {
  return events.empty() ? kEnded : std::min(events[0].time, kEnded - 1);
}

}  // namespace

bool merge(DecodePool& pool, std::size_t streams, Sink& sink) {
  std::vector<std::span<const Event>> heads(streams);
  std::vector<Nanos> times(streams);
  for (std::size_t stream = 0; stream < streams; ++stream)
    times[stream] = first_time(heads[stream] = pool.next(stream));

  std::array<Event, 512> merged;
  std::size_t count = 0;
  const auto flush = [&] {
    if (count > 0) sink.on_events({merged.data(), count});
    count = 0;
  };
  for (Tournament tournament(times); !tournament.over();) {
    std::span<const Event>& head = heads[tournament.winner()];
    const Event& event = head[0];
    // Another core wrote them.
    __builtin_prefetch(&event + 8);
    __builtin_prefetch(event.values + 8);
    if (event.type == kLossType) [[unlikely]] {
      flush();
      sink.on_loss(Batch::loss_of(event));
    } else {
      merged[count++] = event;
      if (count == merged.size()) flush();
    }
    head = head.subspan(1);
    if (head.empty()) [[unlikely]] {
      flush();  // The values go with the batch.
      if (sink.has_enough()) return false;
      head = pool.next(tournament.winner());
    }
    tournament.advance_winner(first_time(head));
  }
  return true;
}

}  // namespace patlab::trace
