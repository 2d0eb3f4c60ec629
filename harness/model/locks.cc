#include "model/locks.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <utility>

#include "model/pace.h"
#include "model/programs.h"
#include "model/scheduler.h"

namespace patlab::model {
namespace {

using trace::Event;

// The preload library's `kind` field.
constexpr std::int64_t kSpinKind = 1, kReadKind = 2, kWriteKind = 3, kProcessShared = 0x80;

// Failed tries are a spin if there are this many, this close together.
constexpr std::int64_t kFewestPolls = 16;
constexpr Nanos kSlowestPoll = 10 * kMicrosecond;

// LTTng's wrapper logs a request for a free mutex too, which takes less than this.
constexpr Nanos kFreeMutex = 20 * kMicrosecond;

constexpr std::size_t kDeepestNesting = 64;

struct Request {
  Nanos time;
  std::uint64_t address, site;
  std::int64_t kind = 0;
  bool stock = false;
};

struct Record : Lock {
  std::uint64_t serial = 0;
  std::uint64_t first_user = 0;
  std::int32_t holder = 0;
  std::uint64_t holder_site = 0;
  std::int64_t releases = 0;
  int waiters = 0;
  Nanos awaited_since = 0;
  bool ownerless = false;  // Used as a semaphore: its holder waited for it, and somebody else released it.
};

struct OpenHold {
  std::uint64_t lock_serial;
  std::uint64_t address;
  Nanos begin;
  std::uint64_t site;
  Nanos waited;
  bool reading;
  int depth = 1;
  std::uint64_t inner_locks = 0;
  Nanos inner_time = 0;
};

struct OpenWait {
  Request request;
  Times times;
  std::int32_t holder;
  std::uint64_t holder_site;
  std::int64_t releases;
  std::int64_t tries = 0;  // Above 0 for a loop of tries.
  Nanos last_try = 0;
};

struct Locker {
  std::vector<OpenHold> holds;
  std::optional<OpenWait> wait;
};

std::uint64_t bit_of(std::uint64_t address) {
  return std::uint64_t{1} << (address * 0x9e3779b97f4a7c15U >> 58);
}

bool reads(const Request& request) { return (request.kind & ~kProcessShared) == kReadKind; }

std::uint64_t address_in(const trace::Value& value) { return static_cast<std::uint64_t>(value.integer); }

}  // namespace

class Locks::Tracker {
 public:
  Tracker(Model& model, Locks& facts)
      : facts_(facts),
        threads_(model.use<Threads>()),
        scheduler_(model.use<Scheduler>()),
        programs_(model.use<Programs>()) {
    events_ = bind_preload() | never_recorded(bind_stock());
    programs_.ended.connect([this](const ProgramMoment& end) { end_program(end.pid, end.time); });
    threads_.exited.connect([this](const ThreadMoment& exit) { abandon_wait(exit.thread, exit.time); });
    model.losses.connect([this](const trace::Loss& loss) {
      if (!events_.affected_by(loss)) return;
      tell_standstill(loss.span.begin, false);
      forget_open_state();
    });
    model.end.connect([this](Span trace) {
      tell_standstill(trace.end, true);
      // Without the kernel's events, a thread that was killed would seem to wait until the end.
      if (!scheduler_.coverage().available()) return;
      threads_.for_each([&](const Thread& thread) { abandon_wait(thread, trace.end); });
    });
  }

  Coverage coverage() const { return events_ & programs_.coverage() & Coverage{.probes = {Pace::kProbe}}; }

 private:
  using Table = absl::node_hash_map<std::uint64_t, Record>;

  Coverage bind_preload() {
    const auto on_request = [this](std::string_view name, auto handler) {
      return programs_.bind(
          name, {"lock", "site", "kind", "tries?"}, [=](const Event& e, const Thread& thread) {
            handler(thread, Request{e.time, address_in(e[0]), address_in(e[1]), e[2].integer}, e[3].integer);
          });
    };
    const auto on_acquire = [this](const Thread& t, const Request& r, std::int64_t) { acquire(t, r); };
    const auto on_release = [this](const Event& e, const Thread& t) { release(t, address_in(e[0]), e.time); };
    const Coverage needed = on_request("patlab:lock_acquire", on_acquire) &
                            on_request("patlab:lock_wait", [this](auto& t, const Request& r,
                                                                  std::int64_t) { begin_wait(t, r); }) &
                            programs_.bind("patlab:lock_release", {"lock"}, on_release);
    return needed &
           if_present(
               on_request("patlab:lock_give_up", [this](auto& t, auto r, auto) { abandon_wait(t, r.time); }) &
               on_request("patlab:lock_busy", [this](auto& t, auto r, auto tries) { poll(t, r, tries); }) &
               on_request("patlab:cond_return", on_acquire) &
               programs_.bind("patlab:cond_wait", {"lock"}, on_release) &
               programs_.bind("patlab:lock_destroy", {"lock"},
                              [this](const Event& e, const Thread& t) { destroy(t.pid, address_in(e[0])); }));
  }

  Coverage bind_stock() {
    const auto on = [this](std::string_view name, auto handler) {
      return programs_.bind(
          name, {"mutex", "context.ip?", "status?"}, [=](const Event& e, const Thread& thread) {
            handler(thread, Request{e.time, address_in(e[0]), address_in(e[1]), 0, true}, e[2].integer);
          });
    };
    const auto on_result = [this](const Thread& thread, const Request& request, std::int64_t status) {
      if (status == 0 || status == EOWNERDEAD) {
        acquire(thread, request);
      } else if (status == EBUSY) {
        poll(thread, request, 1);
      } else {
        abandon_wait(thread, request.time);
      }
    };
    const auto on_unlock = [this](const Thread& thread, const Request& request, std::int64_t status) {
      if (status == 0) release(thread, request.address, request.time);
    };
    return on("lttng_ust_pthread:pthread_mutex_lock_acq", on_result) &
           on("lttng_ust_pthread:pthread_mutex_lock_req",
              [this](auto& t, auto r, auto) { begin_wait(t, r); }) &
           on("lttng_ust_pthread:pthread_mutex_unlock", on_unlock) &
           if_present(on("lttng_ust_pthread:pthread_mutex_trylock", on_result));
  }

  Record* find(std::int32_t pid, std::uint64_t address) {
    if (recent_ != nullptr && recent_->id == LockId{pid, address}) return recent_;
    const auto table = tables_.find(pid);
    if (table == tables_.end()) return nullptr;
    const auto entry = table->second.find(address);
    return entry == table->second.end() ? nullptr : recent_ = &entry->second;
  }

  Record& requested(const Thread& thread, const Request& request) {
    Record* lock = find(thread.pid, request.address);
    if (lock == nullptr) {
      lock = &tables_[thread.pid][request.address];
      lock->id = {thread.pid, request.address};
      lock->serial = ++serials_;
      lock->first_user = thread.serial;
    }
    const std::int64_t kind = request.kind & ~kProcessShared;
    lock->kind = kind == kSpinKind ? Lock::Kind::kSpin : Lock::Kind::kMutex;
    if (kind == kReadKind || kind == kWriteKind) lock->kind = Lock::Kind::kReadWrite;
    if (!lock->shared && (lock->first_user != thread.serial || kind != request.kind)) {
      lock->shared = true;
      facts_.shared(*lock);
    }
    return *lock;
  }

  OpenWait& begin_wait(const Thread& thread, const Request& request) {
    // A wait that is still open has lost its end, unless it was a loop of tries.
    end_wait(thread, request.time, std::nullopt);
    Record& lock = requested(thread, request);
    if (lock.waiters++ == 0) lock.awaited_since = request.time;
    return lockers_[thread].wait.emplace(OpenWait{request, scheduler_.times(thread, request.time),
                                                  lock.holder, lock.holder_site, lock.releases});
  }

  void poll(const Thread& thread, const Request& request, std::int64_t tries) {
    tries = std::clamp<std::int64_t>(tries, 1, UINT32_MAX);
    std::optional<OpenWait>& open = lockers_[thread].wait;
    const bool goes_on = open && open->tries > 0 && open->request.address == request.address &&
                         request.time - open->last_try <= tries * kSlowestPoll;
    OpenWait& wait = goes_on ? *open : begin_wait(thread, request);
    Record& lock = requested(thread, request);
    if (!goes_on) --lock.waiters;  // It may never ask again.
    wait.tries += goes_on ? tries : 1;
    wait.last_try = request.time;
    lock.failed_tries += tries;
  }

  void abandon_wait(const Thread& thread, Nanos time) {
    if (lockers_.find(thread) != nullptr) end_wait(thread, time, false);
  }

  // Returns the length of the wait, if it was one. `acquired` is empty where the trace does not show its end.
  Nanos end_wait(const Thread& thread, Nanos time, std::optional<bool> acquired) {
    std::optional<OpenWait>& open = lockers_[thread].wait;
    if (!open) return 0;
    const bool in_vain =
        open->tries > 0 ? open->tries >= kFewestPolls && acquired != true : acquired == false;
    if (in_vain && may_be_stuck(thread, *open)) tell_standstill(time, thread.exiting);
    const OpenWait wait = *std::exchange(open, std::nullopt);
    Record* lock = find(thread.pid, wait.request.address);
    if (lock == nullptr) return 0;
    const bool polled = wait.tries > 0;
    if (!polled) lock->waiters = std::max(lock->waiters - 1, 0);
    if (polled ? wait.tries < kFewestPolls : !acquired.has_value()) return 0;

    const Span span{wait.request.time, polled ? wait.last_try : time};
    const Times spent = scheduler_.times(thread, time) - wait.times;
    if (wait.request.stock && !polled && lock->releases == wait.releases) {
      const bool was_taken = (wait.holder != 0 && wait.holder != thread.tid) || spent.blocked > 0;
      if (!was_taken || span.length() < kFreeMutex) return 0;
    }
    const bool spins = polled || lock->kind == Lock::Kind::kSpin;
    const Nanos spun = spins ? std::max<Nanos>(0, span.length() - spent.runnable - spent.blocked) : 0;
    ++lock->waits;
    facts_.waited({*lock, thread, span, wait.request.site, wait.holder, wait.holder_site,
                   acquired.value_or(false), spun});
    return span.length();
  }

  // Spares the list of all waiters for an ordinary time-out, and for all but the first of a process's killed
  // threads.
  bool may_be_stuck(const Thread& thread, const OpenWait& wait) {
    const Record* lock = find(thread.pid, wait.request.address);
    if (lock == nullptr) return false;
    if (lock->kind != Lock::Kind::kReadWrite) {
      const Thread* holder = threads_.find(lock->holder);
      const Locker* locker = holder != nullptr ? lockers_.find(*holder) : nullptr;
      if (locker == nullptr || !locker->wait) return false;
    }
    return !lockers_[thread].holds.empty() ||
           (thread.exiting && std::exchange(dying_, thread.pid) != thread.pid);
  }

  void tell_standstill(Nanos time, bool last) {
    if (!facts_.stood_still.connected() || time == last_told_) return;
    if (last) last_told_ = time;  // The waits that end with it have nothing to add.
    Standstill still{.last = last};
    threads_.for_each([&](const Thread& thread) {
      const Locker* locker = lockers_.find(thread);
      if (locker == nullptr || !locker->wait) return;
      const OpenWait& wait = *locker->wait;
      if (wait.tries > 0 && wait.tries < kFewestPolls) return;
      Waiter waiter{&thread,
                    {{thread.pid, wait.request.address}, wait.request.time, reads(wait.request)},
                    wait.request.site,
                    wait.tries > 0 ? wait.last_try : time};
      for (const OpenHold& hold : locker->holds) {
        const Record* lock = find(thread.pid, hold.address);
        if (lock != nullptr && lock->serial == hold.lock_serial && !lock->ownerless)
          waiter.holds.push_back({lock->id, hold.begin, hold.reading});
      }
      still.waiters.push_back(std::move(waiter));
    });
    if (!still.waiters.empty()) facts_.stood_still(still);
  }

  void acquire(const Thread& thread, const Request& request) {
    Record& lock = requested(thread, request);
    Nanos waited = 0;
    if (const auto& wait = lockers_[thread].wait) {
      const bool same = wait->request.address == request.address;
      waited = end_wait(thread, request.time, same ? std::optional(true) : std::nullopt);
      if (!same) waited = 0;
    }
    if (lock.holder != 0 && lock.holder != thread.tid)
      displace(lock, request.time, request.stock && waited > 0);

    std::vector<OpenHold>& holds = lockers_[thread].holds;
    if (const auto own = hold_of(holds, lock); own != holds.end()) {
      if (waited > 0) lock.ownerless = true;
      ++own->depth;
      ++lock.recursions;
      return;
    }
    const bool reading = reads(request);
    if (holds.size() == kDeepestNesting) holds.erase(holds.begin());
    holds.push_back({lock.serial, request.address, request.time, request.site, waited, reading});
    ++lock.acquisitions;
    lock.holder = reading ? 0 : thread.tid;
    lock.holder_site = request.site;
  }

  // Somebody else has the lock before its release was seen. LTTng's wrapper logs an unlock late, so a hold
  // that was waited for has just ended. Otherwise it ended at an unknown time, such as in an unlogged
  // condition wait.
  void displace(Record& lock, Nanos time, bool just_ended) {
    const Thread* holder = threads_.find(std::exchange(lock.holder, 0));
    if (holder == nullptr) return;
    std::vector<OpenHold>& holds = lockers_[*holder].holds;
    const auto hold = hold_of(holds, lock);
    if (hold == holds.end()) return;
    if (just_ended) {
      end_hold(*holder, lock, hold, time, lock.waiters + 1);
    } else {
      holds.erase(hold);
    }
  }

  void release(const Thread& thread, std::uint64_t address, Nanos time) {
    Record* lock = find(thread.pid, address);
    if (lock == nullptr) return;
    std::vector<OpenHold>& holds = lockers_[thread].holds;
    const auto hold = hold_of(holds, *lock);
    if (hold == holds.end() || --hold->depth > 0) return;
    lock->holder = 0;
    end_hold(thread, *lock, hold, time, lock->waiters);
  }

  void end_hold(const Thread& thread, Record& lock, std::vector<OpenHold>::iterator open, Nanos time,
                int waiters) {
    std::vector<OpenHold>& holds = lockers_[thread].holds;
    const OpenHold hold = *open;
    if (open != holds.begin()) {
      (open - 1)->inner_locks |= bit_of(lock.id.address);
      (open - 1)->inner_time += time - hold.begin;
    }
    holds.erase(open);
    ++lock.releases;
    facts_.held({lock,
                 thread,
                 {hold.begin, time},
                 hold.site,
                 hold.waited,
                 waiters,
                 waiters > 0 ? time - std::max(hold.begin, lock.awaited_since) : 0,
                 hold.reading,
                 hold.inner_locks,
                 hold.inner_time});
  }

  static std::vector<OpenHold>::iterator hold_of(std::vector<OpenHold>& holds, const Record& lock) {
    return std::ranges::find(holds, lock.serial, &OpenHold::lock_serial);
  }

  void destroy(std::int32_t pid, std::uint64_t address) {
    const Record* lock = find(pid, address);
    if (lock == nullptr) return;
    facts_.retired(*lock);
    recent_ = nullptr;
    tables_[pid].erase(address);
  }

  void end_program(std::int32_t pid, Nanos time) {
    const auto table = tables_.find(pid);
    if (table == tables_.end()) return;
    const auto is_awaited = [](const auto& entry) { return entry.second.waiters > 0; };
    if (scheduler_.coverage().available() && std::ranges::any_of(table->second, is_awaited)) {
      tell_standstill(time, true);
      threads_.for_each([&](const Thread& thread) {
        if (thread.pid == pid) abandon_wait(thread, time);
      });
    }
    for (const auto& [address, lock] : table->second) facts_.retired(lock);
    recent_ = nullptr;
    tables_.erase(table);
  }

  void forget_open_state() {
    lockers_.clear();
    for (auto& [pid, table] : tables_) {
      for (auto& [address, lock] : table) lock.holder = lock.waiters = 0;
    }
  }

  Locks& facts_;
  Threads& threads_;
  Scheduler& scheduler_;
  Programs& programs_;
  Coverage events_;
  absl::flat_hash_map<std::int32_t, Table> tables_;
  Record* recent_ = nullptr;
  std::uint64_t serials_ = 0;
  PerThread<Locker> lockers_;
  std::int32_t dying_ = -1;
  std::optional<Nanos> last_told_;
};

Locks::Locks(Model& model) : tracker_(std::make_unique<Tracker>(model, *this)) {}
Locks::~Locks() = default;
Coverage Locks::coverage() const { return tracker_->coverage(); }

}  // namespace patlab::model
