#include "detect/lock_episodes.h"

#include <tuple>

namespace patlab::detect {

void ThreadShares::add(const model::Thread& thread, Nanos time) {
  constexpr std::size_t kMostThreads = 64;
  for (Share& share : shares_) {
    if (share.thread.serial != thread.serial) continue;
    share.time += time;
    return;
  }
  if (shares_.size() < kMostThreads) {
    shares_.push_back({thread, time});
  } else if (Share& least = *std::ranges::min_element(shares_, {}, &Share::time); least.time < time) {
    least = {thread, time};
  }
}

void ThreadShares::merge(const ThreadShares& other) {
  for (const Share& share : other.shares_) add(share.thread, share.time);
}

std::vector<Party> ThreadShares::parties() const {
  constexpr int kSliver = 20;
  auto sorted = shares_;
  std::ranges::sort(sorted, {}, [](const Share& share) { return std::pair(-share.time, share.thread.tid); });
  std::vector<Party> parties;
  for (const Share& share : sorted) {
    if (share.time >= sorted.front().time / kSliver) parties.push_back(share.thread.party());
  }
  return parties;
}

void LockCost::add(const model::Thread& thread, Span moment, Nanos cost, std::uint64_t at) {
  span = count++ == 0 ? moment : hull(span, moment);
  time += cost;
  if (cost >= longest) std::tie(longest, site) = std::pair(cost, at);
  threads.add(thread, cost);
}

void LockCost::merge(const LockCost& other) {
  lock = other.lock;
  span = count == 0 ? other.span : hull(span, other.span);
  time += other.time;
  count += other.count;
  if (other.longest >= longest) std::tie(longest, site) = std::pair(other.longest, other.site);
  threads.merge(other.threads);
  active += other.active;
  episodes += other.episodes;
}

Finding LockCost::finding(model::Symbols& symbols) const {
  const Nanos middle = span.begin + span.length() / 2;
  return {.span = span,
          .culprits = {model::lock_party(symbols, lock, site, middle)},
          .victims = threads.parties(),
          .lost = time,
          .function = model::function_at(symbols, lock.pid, site, middle),
          .episodes = episodes};
}

}  // namespace patlab::detect
