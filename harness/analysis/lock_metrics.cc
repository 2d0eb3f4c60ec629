#include "analysis/lock_metrics.h"

#include <absl/container/node_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/lock_ledger.h"
#include "model/locks.h"
#include "model/pace.h"
#include "model/stacks.h"
#include "model/symbols.h"

namespace patlab::analysis {
namespace {

using model::LockId;
using model::Thread;

bool is_lock_code(const model::Symbol& symbol) {
  constexpr std::array kWords{"futex",          "lll_lock",  "pthread_mutex", "pthread_spin",
                              "pthread_rwlock", "spin_lock", "spin_unlock"};
  return symbol.system && std::ranges::any_of(kWords, [&](const char* word) {
           return symbol.name.find(word) != std::string::npos;
         });
}

// One machine's locks. It keeps those that are alive, and the top of the rest.
class Collector {
 public:
  Collector(model::Model& model, const LockQuery& query)
      : query_(query),
        locks_(model.use<model::Locks>()),
        futexes_(model.use<model::Futexes>()),
        pace_(model.use<model::Pace>()),
        stacks_(model.use<model::Stacks>()),
        symbols_(model.use<model::Symbols>()),
        sampled_(stacks_.coverage().available()) {
    locks_.held.connect([this](const model::LockHold& hold) {
      ledger(hold.lock.id, hold.thread, hold.span).add(hold, hand_over(), lost_);
    });
    locks_.waited.connect([this](const model::LockWait& wait) {
      ledger(wait.lock.id, wait.thread, wait.span).add(wait, hand_over(), lost_);
    });
    locks_.retired.connect([this](const model::Lock& lock) { retire(lock); });
    futexes_.waited.connect([this](const model::FutexWait& wait) {
      if (!has_lock_events(wait.lock)) ledger(wait.lock, wait.thread, wait.span).add(wait, lost_);
    });
    stacks_.samples.connect([this, &threads = model.use<model::Threads>()](const model::Sample& sample) {
      if (const Thread* thread = threads.find(sample.tid)) note(sample, users_[*thread]);
    });
    model.losses.connect([this, coverage = coverage()](const trace::Loss& loss) {
      if (!coverage.affected_by(loss)) return;
      lost_ += overlap(loss.span, {std::max(lost_until_, loss.span.begin), loss.span.end});
      lost_until_ = std::max(lost_until_, loss.span.end);
    });
  }

  model::Coverage coverage() const {
    return locks_.coverage().available() ? locks_.coverage() : futexes_.coverage();
  }
  bool sampled() const { return sampled_; }
  std::int64_t count() const { return count_; }

  std::vector<MeasuredLock> finish() {
    for (auto& [id, ledger] : alive_) keep(std::move(ledger));
    trim();
    std::vector<MeasuredLock> all;
    all.reserve(ended_.size());
    for (const LockLedger& ledger : ended_) all.push_back(describe(ledger));
    return all;
  }

 private:
  using Key = std::pair<std::int32_t, std::uint64_t>;
  static Key key_of(LockId id) { return {id.pid, id.address}; }

  // A thread's samples wait here for its next wait or hold, which tells what it was doing.
  struct User {
    std::vector<std::pair<Nanos, std::uint64_t>> samples;
    LockId last_lock;
    Nanos last_release = 0;
  };

  Nanos hand_over() const { return static_cast<Nanos>(kHandOverTicks) * pace_.tick(); }

  // An rwlock sleeps on words within it.
  bool has_lock_events(LockId futex) const {
    return std::ranges::any_of(std::array{0, 8, 12}, [&](int offset) {
      const auto found = alive_.find(Key{futex.pid, futex.address - offset});
      return found != alive_.end() && found->second.metrics().has_holds;
    });
  }

  LockLedger& ledger(LockId id, const Thread& thread, Span span) {
    if (recent_ == nullptr || recent_->id != id) recent_ = &alive_.try_emplace(key_of(id), id).first->second;
    if (!recent_->kept) recent_->kept = !query_.keeps || query_.keeps(thread);
    if (sampled_) assign_samples(users_[thread], *recent_, span);
    return *recent_;
  }

  static void note(const model::Sample& sample, User& user) {
    constexpr std::size_t kMostPending = 4096;
    if (user.samples.size() == kMostPending)
      user.samples.erase(user.samples.begin(), user.samples.begin() + kMostPending / 2);
    user.samples.emplace_back(sample.time, sample.ip);
  }

  // Locking and unlocking reach a little beyond the events. A sample further from both is no lock's.
  void assign_samples(User& user, LockLedger& next, Span span) {
    for (const auto& [time, address] : user.samples) {
      const Nanos ahead = span.begin - time, behind = time - user.last_release;
      if (std::min(ahead, behind) > hand_over()) continue;
      const auto last = alive_.find(key_of(user.last_lock));
      ++(behind < ahead && last != alive_.end() ? last->second : next).samples[address];
    }
    user.samples.clear();
    user.last_lock = next.id;
    user.last_release = span.end;
  }

  void retire(const model::Lock& lock) {
    const auto found = alive_.find(key_of(lock.id));
    if (found == alive_.end()) return;
    found->second.copy_totals(lock);
    keep(std::move(found->second));
    alive_.erase(found);
    recent_ = nullptr;
  }

  void keep(LockLedger&& ledger) {
    constexpr std::size_t kSlack = 64;
    if (!ledger.kept) return;
    ++count_;
    ended_.push_back(std::move(ledger));
    if (ended_.size() / 2 > query_.top + kSlack) trim();
  }

  void trim() {
    const auto top = ended_.begin() + static_cast<std::ptrdiff_t>(std::min(query_.top, ended_.size()));
    std::partial_sort(ended_.begin(), top, ended_.end(),
                      [](const LockLedger& a, const LockLedger& b) { return a.ranks_above(b); });
    ended_.erase(top, ended_.end());
  }

  MeasuredLock describe(const LockLedger& ledger) {
    const Nanos time = ledger.last_use();
    MeasuredLock lock{.party = model::lock_party(symbols_, ledger.id, ledger.site(), time),
                      .type = ledger.type,
                      .metrics = ledger.metrics(),
                      .tick = pace_.tick()};
    lock.name = lock.party.name;
    if (lock.name.empty()) lock.name = model::function_at(symbols_, ledger.id.pid, ledger.site(), time);
    if (lock.name.empty()) lock.name = lock.party.location;
    if (lock.name.empty()) lock.name = fmt::format("{:#x}", ledger.id.address);
    if (!sampled_) return lock;
    std::int64_t samples = 0;
    for (const auto& [address, count] : ledger.samples)
      samples += is_lock_code(symbols_.find(ledger.id.pid, address, time)) ? count : 0;
    lock.metrics.samples = samples;
    return lock;
  }

  const LockQuery& query_;
  model::Locks& locks_;
  model::Futexes& futexes_;
  model::Pace& pace_;
  model::Stacks& stacks_;
  model::Symbols& symbols_;
  bool sampled_;
  absl::node_hash_map<Key, LockLedger> alive_;
  LockLedger* recent_ = nullptr;
  std::vector<LockLedger> ended_;
  std::int64_t count_ = 0;
  model::PerThread<User> users_;
  Nanos lost_ = 0;
  Nanos lost_until_ = std::numeric_limits<Nanos>::min();
};

}  // namespace

std::vector<MeasuredLock> measure_locks(const trace::Trace& trace, const LockQuery& query,
                                        LockCensus& census) {
  std::vector<MeasuredLock> all;
  bool recorded = false, sampled = false;
  for (const trace::Trace& host : trace.split_by_host()) {
    model::Model model(host);
    Collector collector(model, query);
    if (!collector.coverage().available()) {
      if (const std::string why = model.use<model::Locks>().coverage().missing;
          why.find("context") != std::string::npos)
        census.no_locks = why;
      continue;
    }
    recorded = true;
    sampled |= collector.sampled();
    model.losses.connect([&](const trace::Loss& loss) { census.losses.add(loss); });
    const trace::ReadSummary summary = model.run();
    census.warnings.insert(census.warnings.end(), summary.warnings.begin(), summary.warnings.end());
    census.length = std::max(census.length, summary.span.value_or(Span{}).length());
    std::ranges::move(collector.finish(), std::back_inserter(all));
    census.left_out += collector.count();
  }
  std::ranges::stable_sort(all, std::greater(), [](const MeasuredLock& lock) { return lock.metrics.waited; });
  all.resize(std::min(all.size(), query.top));
  census.left_out -= std::ssize(all);

  if (!all.empty()) {
    census.no_locks.clear();
  } else if (recorded) {
    census.no_locks = query.keeps ? "those threads used no lock" : "no lock was used while it was recorded";
  } else if (census.no_locks.empty()) {
    census.no_locks = "neither lock events nor futex calls were recorded";
  }
  if (std::ranges::any_of(all, [](const MeasuredLock& lock) { return !lock.metrics.has_holds; })) {
    census.missing.emplace_back(
        "Futex calls show only the requests that slept. GETS, NONREC, REC, %MISS, %UTIL, hold times and "
        "spins need the lock events of `patlab record --preload`.");
  }
  if (!all.empty() && !sampled)
    census.missing.emplace_back("There are no CPU samples to count in lock code.");
  return all;
}

std::vector<model::Probe> lock_probes() {
  const trace::Trace nothing = trace::text_trace("");
  model::Model model(nothing);
  return model.use<model::Locks>().coverage().probes;
}

}  // namespace patlab::analysis
