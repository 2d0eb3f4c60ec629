#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/adapt_trend.h"

namespace patlab::analysis {

// Decides from each period's readings which series are traced. It has no other input, so a replay decides
// as the run did.
class Controller {
 public:
  Controller(const Profile& profile, const AdaptRules& rules);

  // One reading for each series of the profile.
  AdaptStep step(Nanos end, std::span<const std::optional<double>> readings);

 private:
  struct Followed {
    Series series;
    Trend trend;
    double score = 0;
    std::int64_t gap = 0;     // Periods since the last reading.
    std::int64_t unseen = 0;  // Periods since it was last called.
    bool on = false;
    bool founder = false;  // It was anomalous before tracing went on, and so not because of it.
  };

  void score(Followed& followed, const AdaptPoint& point) const;
  std::string why_on(const Followed& followed, const AdaptPoint& point) const;
  void decide(AdaptStep& step);
  void look_for_staleness(AdaptStep& step);

  AdaptRules rules_;
  std::vector<Followed> followed_;
  bool tracing_ = false;
  bool said_unseen_ = false;
};

}  // namespace patlab::analysis
