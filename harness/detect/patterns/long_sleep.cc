#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "detect/detector.h"
#include "model/naps.h"

namespace patlab::detect {
namespace {

using model::Thread;

constexpr std::size_t kHabit = 16;   // Sleeps remembered.
constexpr std::int64_t kFewest = 4;  // Short sleeps before a long one, and again after it.
constexpr std::int64_t kFewestForPeriod = 3;
constexpr double kPeriodJitter = 1.3;

struct Outlier {
  Span span;
  Nanos length = 0;
  Nanos usual = 0;  // The longest of the sleeps around it.
  std::int64_t followed_by = 0;
};

// One thread's sleeps. A long one counts once the loop has gone back to its habit.
struct Habit {
  std::array<Nanos, kHabit> recent{};
  std::int64_t naps = 0;
  std::optional<Outlier> pending;

  std::int64_t outliers = 0;
  Outlier worst;
  Span span;
  Nanos lost = 0;
  Nanos last_begin = 0, shortest_period = 0, longest_period = 0;

  void remember(Nanos length) { recent[static_cast<std::size_t>(naps++) % kHabit] = length; }

  void add(const Outlier& outlier) {
    if (outliers > 0) {
      const Nanos period = outlier.span.begin - last_begin;
      shortest_period = outliers == 1 ? period : std::min(shortest_period, period);
      longest_period = std::max(longest_period, period);
    }
    span = outliers++ == 0 ? outlier.span : hull(span, outlier.span);
    last_begin = outlier.span.begin;
    lost += outlier.length - outlier.usual;
    if (outlier.length > worst.length) worst = outlier;
  }
};

class LongSleep final : public Detector {
 public:
  LongSleep(model::Model& model, const Limits& limits)
      : threads_(model.use<model::Threads>()),
        naps_(model.use<model::Naps>()),
        min_sleep_(limits.ms("min_sleep_ms")),
        min_factor_(limits["min_factor"]),
        max_frequency_(limits["max_frequency"]) {
    naps_.ended.connect([this](const model::Nap& nap) { on_nap(nap); });
    threads_.retired.connect([this](const model::ThreadMoment& gone) { conclude(gone.thread); });
    measure(1);
  }

  model::Coverage coverage() const override { return naps_.coverage(); }

  void finish() override {
    threads_.for_each([this](const Thread& thread) { conclude(thread); });
  }

 private:
  void on_nap(const model::Nap& nap) {
    std::unique_ptr<Habit>& known = habits_[nap.thread];
    if (!known) known = std::make_unique<Habit>();
    Habit& habit = *known;
    if (habit.pending) {
      Outlier& outlier = *habit.pending;
      outlier.usual = std::max(outlier.usual, nap.length);
      if (ratio(outlier.length, outlier.usual) < min_factor_) {
        // Another like it: the thread has changed its pace.
        habit.pending.reset();
      } else if (++outlier.followed_by == kFewest) {
        habit.add(outlier);
        habit.pending.reset();
      }
    } else if (habit.naps >= kFewest && nap.length >= min_sleep_) {
      const Nanos usual = std::ranges::max(habit.recent);
      if (ratio(nap.length, usual) >= min_factor_) {
        habit.pending = {nap.span, nap.length, usual};
        return;
      }
      measure(ratio(nap.length, usual));
    }
    habit.remember(nap.length);
  }

  void conclude(const Thread& thread) {
    const std::unique_ptr<Habit>* known = habits_.find(thread);
    if (known == nullptr || (*known)->outliers == 0) return;
    const Habit& habit = **known;
    // A long sleep that comes by the clock, or often, is part of the habit.
    if (habit.outliers >= kFewestForPeriod &&
        (ratio(habit.longest_period, habit.shortest_period) <= kPeriodJitter ||
         ratio(habit.outliers, habit.naps) > max_frequency_)) {
      return;
    }
    const double factor = ratio(habit.worst.length, habit.worst.usual);
    measure(factor);
    report({.span = habit.span,
            .culprits = {thread.party()},
            .victims = {thread.party()},
            .lost = habit.lost,
            .summary = fmt::format("{} slept for {} in a loop whose other sleeps last {} at most.",
                                   describe(thread.party()), format_duration(habit.worst.length),
                                   format_duration(habit.worst.usual)),
            .evidence = {{"sleep_ms", to_ms(habit.worst.length), to_ms(min_sleep_)},
                         {"factor", factor, min_factor_},
                         {"usual_sleep_ms", to_ms(habit.worst.usual)},
                         {"sleeps", static_cast<double>(habit.naps + habit.outliers)}},
            .episodes = static_cast<int>(habit.outliers)});
  }

  model::Threads& threads_;
  model::Naps& naps_;
  Nanos min_sleep_;
  double min_factor_, max_frequency_;
  model::PerThread<std::unique_ptr<Habit>> habits_;
};

const Registration kPattern({
    .name = "long-sleep",
    .summary = "A working loop sleeps once for far longer than it usually does",
    .story = "A loop paces itself with short sleeps. One of them is far longer: a wrong unit, a retry delay, "
             "or a sleep left in from debugging. Nothing is busy and nothing fails, but the work stops.",
    .rule = "A call of nanosleep or clock_nanosleep sleeps many times longer than any of the thread's sleeps "
            "before and after it. Waits for an event, late timers, and long sleeps that recur regularly or "
            "often do not count. Names the thread.",
    .advice =
        "Find the call with `perf trace -e clock_nanosleep --call-graph dwarf --duration 100 -p PID`, and "
        "check how its argument is worked out. If it waits for something to happen, wait on that instead.",
    .signal = "factor",
    .thresholds = {{"min_factor", 5, "A sleep over the longest of those around it"},
                   {"min_sleep_ms", 150,
                    "The shortest sleep that can be long; many programs pause for 100 ms"},
                   {"max_frequency", 0.05,
                    "With three or more long sleeps, their share of all the thread's sleeps"}},
    .make = make<LongSleep>,
});

}  // namespace
}  // namespace patlab::detect
