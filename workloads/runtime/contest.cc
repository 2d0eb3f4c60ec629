#include "runtime/contest.h"

#include <algorithm>
#include <limits>

#include "runtime/activity.h"

namespace patlab::workloads {
namespace {

// compute_until() looks at the clock too seldom for a hold of under a microsecond.
void pass_time(Nanos until, bool asleep) {
  if (asleep) return sleep_until(until);
  while (monotonic_now() < until) {
  }
}

}  // namespace

double measure_tick() {
  constexpr int kBatches = 24;
  constexpr int kPairs = 8;
  static std::mutex yardstick;
  Nanos best = std::numeric_limits<Nanos>::max();
  for (int batch = 0; batch < kBatches; ++batch) {
    const Nanos began = monotonic_now();
    for (int i = 0; i < kPairs; ++i) {
      const std::scoped_lock hold(yardstick);
    }
    best = std::min(best, monotonic_now() - began);
  }
  return ratio(best, 2 * kPairs);
}

Contest::Contest(std::mutex& lock, const Rules& rules)
    : lock_(lock), rules_(rules), turns_(rules.most_requests) {}

std::minstd_rand Contest::dice_of(int member) const {
  // Neighbouring seeds would give first numbers that are alike.
  std::seed_seq mixed{rules_.seed, static_cast<std::uint64_t>(member)};
  return std::minstd_rand(mixed);
}

Nanos Contest::draw_pause(int member, std::minstd_rand& dice) const {
  const auto mean = static_cast<double>(member == 0 ? rules_.first_pause : rules_.pause);
  return static_cast<Nanos>(mean * std::exponential_distribution()(dice));
}

bool Contest::takes_part(int member, Nanos length) const {
  std::minstd_rand dice = dice_of(member);
  return draw_pause(member, dice) < length;
}

void Contest::serve(int member, Span window) {
  constexpr Nanos kShortestSleep = 10 * kMicrosecond;
  std::minstd_rand dice = dice_of(member);
  if (requests_ < rules_.most_requests) sleep_until(window.begin);
  for (Nanos now = window.begin; requests_ < rules_.most_requests; now = monotonic_now()) {
    const Nanos pause = draw_pause(member, dice);
    const Nanos hold = std::uniform_int_distribution(rules_.hold / 2, rules_.hold * 3 / 2)(dice);
    if (now + pause >= window.end) return;
    pass_time(now + pause, rules_.pauses_asleep && pause >= kShortestSleep);
    if (requests_++ >= rules_.most_requests) return;

    const Nanos asked = monotonic_now();
    const std::scoped_lock guard(lock_);
    const Nanos got = monotonic_now();
    pass_time(got + hold, rules_.holds_asleep);
    turns_[served_++] = {asked, got, monotonic_now()};
  }
}

std::map<std::string, double> Contest::witness(double tick) const {
  constexpr double kHandOverTicks = 64;
  const auto longest_hand_over = static_cast<Nanos>(kHandOverTicks * tick);
  Nanos contended = 0, held = 0, held_awaited = 0;
  Nanos first_later_request = std::numeric_limits<Nanos>::max();
  int awaited_holds = 0;
  for (std::size_t back = 1; back <= served_; ++back) {
    const std::size_t i = served_ - back;
    const Turn& turn = turns_[i];
    held += turn.released - turn.got;
    if (first_later_request < turn.released) {
      ++awaited_holds;
      held_awaited += turn.released - turn.got;
      contended += turn.released - std::max(turn.got, first_later_request);
      contended += std::min(turns_[i + 1].got - turn.released, longest_hand_over);
    }
    first_later_request = std::min(first_later_request, turn.asked);
  }
  const Nanos span = served_ == 0 ? 0 : turns_[served_ - 1].released - first_later_request;
  const double hold = awaited_holds > 0 ? ratio(held_awaited, awaited_holds) : ratio(held, served_);
  return {
      {"contended_share", ratio(contended, span)}, {"hold_ticks", ratio(hold, tick)}, {"requests", served_}};
}

}  // namespace patlab::workloads
