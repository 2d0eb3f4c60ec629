// Threads in a ring move money between neighbouring accounts, with both locked. Another audits the first
// account.
#include <poll.h>

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/crew.h"
#include "runtime/inducer.h"

namespace patlab::workloads {
namespace {

constexpr Nanos kPeriod = 50 * kMillisecond;
constexpr Nanos kWork = kMillisecond;
constexpr Nanos kBackOff = 15 * kMillisecond;

std::array<std::mutex, 8> accounts;

bool lock_within(std::mutex& lock, Nanos patience) {
  const Nanos deadline = monotonic_now() + patience;
  const timespec until{deadline / kSecond, deadline % kSecond};
  return pthread_mutex_clocklock(lock.native_handle(), CLOCK_MONOTONIC, &until) == 0;
}

class Bank {
 public:
  explicit Bank(const Stage& stage)
      : stage_(stage), size_(stage.count("threads")), waits_(size_), has_met_(size_ + 1) {
    pthread_barrier_init(&meeting_, nullptr, size_ + 1);
  }

  int size() const { return size_; }

  // In the cause's first round, all have their first lock before any asks for its second.
  void work(Crew::Round round) {
    compute_until(monotonic_now() + kWork);
    const bool meets =
        round.in_cause && stage_.variant() != Variant::kControl && has_met_[round.member]++ == 0;
    if (round.member == size_) return audit(meets);
    const int own = round.member, next = (own + 1) % size_;
    if (meets) return meet(own, next);
    const std::lock_guard first(accounts[std::min(own, next)]);
    if (own != next) const std::lock_guard second(accounts[std::max(own, next)]);
  }

  // While every thread of the ring was in its call for the second lock.
  Span stuck() const {
    const Nanos begin = std::ranges::max(waits_, {}, &Span::begin).begin;
    return {begin, std::max(begin, std::ranges::min(waits_, {}, &Span::end).end)};
  }
  Nanos longest_audit_wait() const { return longest_audit_wait_; }

 private:
  [[gnu::noinline]] void meet(int own, int next) {
    const std::lock_guard first(accounts[own]);
    pthread_barrier_wait(&meeting_);
    waits_[own].begin = monotonic_now();
    const bool has_both = lock_within(accounts[next], stage_.induced() ? stage_.ms("duration_ms") : kBackOff);
    waits_[own].end = monotonic_now();
    if (has_both) accounts[next].unlock();
    // It waits for a slow device, and the auditor for it.
    if (stage_.near_miss() && own == 0) poll(nullptr, 0, stage_.count("duration_ms"));
  }

  void audit(bool meets) {
    if (meets) pthread_barrier_wait(&meeting_);
    longest_audit_wait_ = std::max(longest_audit_wait_, timed_lock(accounts[0]));
    accounts[0].unlock();
  }

  const Stage& stage_;
  int size_;
  pthread_barrier_t meeting_{};
  std::vector<Span> waits_;
  std::vector<int> has_met_;
  Nanos longest_audit_wait_ = 0;
};

Truth induce(Stage& stage) {
  Bank bank(stage);
  std::vector<Placement> members(bank.size() + 1);
  for (Placement& member : members) member.cpu = stage.pick(2);
  int rounds = 0;
  const Crew crew(stage, members, kPeriod, [&](Crew::Round round) {
    bank.work(round);
    if (round.member == 0) ++rounds;
  });
  const Span cause = stage.perform().cause();

  Truth truth{.span = stage.induced() ? bank.stuck() : cause,
              .victims = crew.threads(),
              .witness = {{"stuck_ms", to_ms(bank.stuck().length())},
                          {"audit_wait_ms", to_ms(bank.longest_audit_wait())},
                          {"rounds", rounds}}};
  for (int i = 0; i < bank.size(); ++i)
    truth.culprits.insert(truth.culprits.end(), {own_lock(&accounts[i]), truth.victims[i]});
  return truth;
}

const Registration kInducer({"deadlock", induce});

}  // namespace
}  // namespace patlab::workloads
