#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/adapt_calls.h"

namespace patlab::analysis {

// Readings are modelled by their logarithms, since noise grows with length. A little is added first, so that
// what snapshots cannot resolve is no large change.
class Scale {
 public:
  Scale(const Profile& profile, Measure measure);

  double level(double reading) const;
  double reading(double level) const;

 private:
  double added_;
};

// The middle of some levels and their deviation, neither of which a few spikes move.
struct Baseline {
  static Baseline of(std::vector<double> levels);

  double level = 0;
  double spread = 0;
};

inline constexpr std::int64_t kMostSeries = 1000;

// Which pairs a profile keeps.
struct Cutoff {
  double share = 0.05;
  std::int64_t at_least = 20;
  std::vector<std::string> functions;  // Calls of these are kept whatever their rank.
};

// Makes a profile of the periods of one or more runs.
class Learner {
 public:
  void add(const CallTimer& timer, const CallPeriod& period);
  // The periods that follow come from another timer.
  void next_run();

  // Pairs are taken by turns from the most called and from the most varied, of those with a call in a quarter
  // of some run's periods. Throws if there is none.
  Profile profile(const Cutoff& cutoff) const;

 private:
  // An even selection of bounded size.
  struct Readings {
    void add(double reading);

    std::vector<float> kept;
    std::int64_t count = 0;
    std::int64_t stride = 1;
  };
  struct Tally {
    Series series;
    PairPeriod total;
    Readings durations, loads;
    std::int64_t periods_called = 0;  // In this run.
    std::int64_t periods_before = 0;  // Of the earlier runs that called it.
    bool regular = false;             // In an earlier run.
  };

  bool is_regular(const Tally& tally) const;
  Series describe(const Tally& tally, const Profile& profile) const;

  Profile settings_;
  std::map<std::pair<std::string, CallKind>, Tally> tallies_;
  std::vector<Tally*> by_pair_;
  std::int64_t periods_ = 0;  // In this run, since its first call.
};

}  // namespace patlab::analysis
