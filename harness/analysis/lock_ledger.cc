#include "analysis/lock_ledger.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace patlab::analysis {

void LockLedger::add(const model::LockHold& hold, Nanos hand_over, Nanos lost) {
  const Nanos length = hold.span.length();
  use(hold.span, lost);
  copy_totals(hold.lock);
  vote(hold.site, length);
  totals_.holds += length;
  totals_.longest_hold = std::max(totals_.longest_hold, length);
  totals_.held += hold.span.end - std::max(hold.span.begin, released_);

  // Beyond that, a waiter lacks a CPU, not the lock.
  if (changing_hands_) contend({released_, std::min(hold.span.begin, released_ + hand_over)});
  contend({hold.span.end - hold.awaited, hold.span.end});
  const bool explains_a_wait = hold.span.begin < doubtful_until_;
  if (!explains_a_wait) totals_.unexplained += doubtful_;
  if (hold.waiters > 0 || explains_a_wait) {
    ++totals_.awaited_holds;
    totals_.awaited_holds_time += length;
  }
  doubtful_ = 0;
  doubtful_until_ = kNever;
  changing_hands_ = hold.waiters > 0;
  released_ = hold.span.end;
}

void LockLedger::add(const model::LockWait& wait, Nanos hand_over, Nanos lost) {
  use(wait.span, lost);
  copy_totals(wait.lock);
  if (site_ == 0) site_ = wait.site;
  ++(wait.acquired ? totals_.slow : totals_.given_up);
  totals_.waited += wait.span.length();
  totals_.spun += wait.spun;
  // No hold knows of those who poll, or who left before its end.
  if (!wait.acquired || (wait.spun > 0 && type != model::Lock::Kind::kSpin)) contend(wait.span);
  if (released_ < wait.span.begin && wait.span.length() > hand_over) {
    doubtful_ += wait.span.length();
    doubtful_until_ = wait.span.end;
  }
}

void LockLedger::add(const model::FutexWait& wait, Nanos lost) {
  use(wait.span, lost);
  totals_.has_holds = false;
  totals_.slow += wait.woken ? 1 : 0;
  totals_.waited += wait.span.length();
  cover(wait.span);
}

void LockLedger::copy_totals(const model::Lock& lock) {
  type = lock.kind;
  totals_.nonrec = lock.acquisitions;
  totals_.rec = lock.recursions;
  totals_.failed_tries = lock.failed_tries;
}

LockMetrics LockLedger::metrics() const {
  LockMetrics all = totals_;
  all.span = std::max<Nanos>(0, used_.length() - (lost_until_last_use_ - lost_before_));
  all.unexplained += doubtful_;
  for (const Cover& part : covers_) all.contended += part.covered;
  return all;
}

bool LockLedger::ranks_above(const LockLedger& other) const {
  return std::tie(totals_.waited, totals_.nonrec, other.id) >
         std::tie(other.totals_.waited, other.totals_.nonrec, id);
}

void LockLedger::use(Span span, Nanos lost) {
  if (used_.end == kNever) lost_before_ = lost;
  lost_until_last_use_ = lost;
  used_ = hull(used_, span);
}

void LockLedger::contend(Span span) {
  span.begin = std::max(span.begin, contended_until_);
  if (span.length() <= 0) return;
  totals_.contended += span.length();
  contended_until_ = span.end;
}

// Boyer and Moore's vote: a site that holds the lock for most of the time wins.
void LockLedger::vote(std::uint64_t site, Nanos weight) {
  site_lead_ += site == site_ ? weight : -weight;
  if (site_lead_ > 0) return;
  site_ = site;
  site_lead_ = -site_lead_;
}

// Waits come in the order of their ends, so a long one swallows those before it.
void LockLedger::cover(Span wait) {
  constexpr std::size_t kMostCovers = 256;
  while (!covers_.empty() && covers_.back().span.begin >= wait.begin) covers_.pop_back();
  if (!covers_.empty() && covers_.back().span.end > wait.begin) {
    Cover& last = covers_.back();
    const double before = ratio(wait.begin - last.span.begin, last.span.length());
    last = {{last.span.begin, wait.begin}, std::llround(before * static_cast<double>(last.covered))};
  }
  covers_.push_back({wait, wait.length()});
  if (covers_.size() < kMostCovers) return;
  // The oldest join in pairs. A later wait that begins within one takes its time to be spread evenly.
  constexpr std::size_t kPairs = kMostCovers / 4;
  for (std::size_t i = 0; i < kPairs; ++i) {
    const Cover &first = covers_[2 * i], &second = covers_[2 * i + 1];
    covers_[i] = {hull(first.span, second.span), first.covered + second.covered};
  }
  covers_.erase(covers_.begin() + kPairs, covers_.begin() + 2 * kPairs);
}

}  // namespace patlab::analysis
