#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/adapt_controller.h"

namespace patlab::analysis {

inline constexpr const char* kAnotherBuild = " is another build than the one that was learned";

// Gives a controller the readings of a profile's series, from a live program or from a trace.
class Follower {
 public:
  Follower(const CallTimer& timer, const Profile& profile, const AdaptRules& rules);

  AdaptStep step(const CallPeriod& period);

 private:
  std::vector<std::size_t> series_of(const CallTimer::Pair& pair);

  const CallTimer& timer_;
  std::vector<Series> series_;
  Controller controller_;
  std::multimap<std::pair<std::string, std::string>, std::size_t> by_name_;
  std::vector<std::optional<std::vector<std::size_t>>> by_pair_;
  std::map<std::string, std::string> builds_;  // By binary, until it has been seen.
  std::vector<std::string> stale_;
};

}  // namespace patlab::analysis
