#include "detect/hogs.h"

#include <map>

namespace patlab::detect {

std::optional<Party> hog_among(const Suspects& suspects, const model::Threads& threads) {
  constexpr double kMost = 0.6;
  const auto ranked = suspects.ranked();
  std::int64_t total = 0;
  std::map<std::int32_t, std::int64_t> by_process, by_parent;
  for (const auto& [thread, amount] : ranked) {
    total += amount;
    by_process[thread.process()] += amount;
    if (thread.has_own_parent()) by_parent[thread.parent] += amount;
  }
  if (!ranked.empty() && ratio(ranked.front().amount, total) >= kMost) return ranked.front().thread.party();
  for (const auto& [thread, amount] : ranked) {
    if (ratio(by_process[thread.process()], total) >= kMost) return threads.process_party(thread);
  }
  for (const auto& [parent, amount] : by_parent) {
    if (ratio(amount, total) >= kMost) return threads.process_party(parent);
  }
  return std::nullopt;
}

}  // namespace patlab::detect
