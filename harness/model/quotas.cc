#include "model/quotas.h"

#include <ranges>
#include <utility>

#include "model/family.h"

namespace patlab::model {
namespace {

constexpr Probe kExpiry{.name = "timer:hrtimer_expire_entry", .lttng = "timer_hrtimer_expire_entry"};

constexpr Nanos kShortestStop = 2 * kMillisecond;
constexpr Nanos kShortestPeriod = 15 * kMillisecond;   // Above the slowest tick's.
constexpr Nanos kLongestPeriod = 1100 * kMillisecond;  // The kernel allows a second.
constexpr Nanos kLongSlice = 8 * kMillisecond;
constexpr int kPeriodsRemembered = 5;
constexpr std::size_t kMostTimers = 1 << 14;
constexpr std::size_t kMostBeats = 128;

}  // namespace

// On a busy CPU a released thread still has to wait for its turn.
bool Quotas::Beat::is_just_before(Nanos moment, Nanos expiry) const {
  return moment >= expiry && moment - expiry <= (time - previous) / 5;
}

Quotas::Quotas(Model& model) : scheduler_(model.use<Scheduler>()) {
  coverage_ = scheduler_.coverage() &
              if_present(model.bind(kExpiry, {"hrtimer"}, [this](const auto& event) { on_expiry(event); }));
  scheduler_.waking.connect([this, &interrupts = model.use<Interrupts>()](const Waking& waking) {
    if (waking.cause.waker != Waker::kTimer || beats_.empty()) return;
    const Beat& beat = beats_.back();
    if (cpus_[beat.cpu].firing == beat.timer && interrupts.context(beat.cpu) == Waker::kTimer)
      beats_.pop_back();
  });
  scheduler_.switched.connect([this](const Switch& change) { on_switch(change); });
  scheduler_.waited.connect([this](const Stretch& wait) {
    if (wait.span.length() >= kShortestStop) on_wait(wait);
  });
}

bool Quotas::explains(const Stretch& wait) const {
  const Waiter* waiter = waiters_.find(wait.thread);
  return waiter != nullptr && waiter->explained_until == wait.span.end;
}

void Quotas::on_expiry(const trace::Event& event) {
  if (!is_cpu(event.cpu)) return;
  if (timers_.size() >= kMostTimers) timers_.clear();
  Timer& timer = timers_[cpus_[event.cpu].firing = event[0].integer];
  const Nanos previous = std::exchange(timer.last, event.time);
  if (event.time - previous > kLongestPeriod) return;
  if (event.time - previous < kShortestPeriod) {
    ++timer.quick;
    return;
  }
  // The tick of a CPU that mostly idles has long gaps too.
  if (++timer.slow < 4 * timer.quick) return;
  if (beats_.size() == kMostBeats) beats_.pop_front();
  beats_.push_back({event[0].integer, event.time, previous, event.cpu});
}

void Quotas::on_switch(const Switch& change) {
  if (change.prev.idle()) cpus_[change.cpu].idle_until = change.time;
  if (!change.next.idle()) return;
  for (const Thread* thread : scheduler_.queue(change.cpu)) {
    Waiter& waiter = waiters_[*thread];
    if (waiter.passed_over >= scheduler_.status(*thread).since && waiter.cpu == change.cpu) continue;
    waiter.passed_over = change.time;
    waiter.cpu = change.cpu;
  }
}

// A thread that ran elsewhere may have left this queue unseen.
std::optional<Span> Quotas::idled_through(const Stretch& wait, const Waiter& waiter) {
  if (waiter.passed_over < wait.span.begin || waiter.cpu != wait.cpu) return std::nullopt;
  const Thread* before = scheduler_.running(wait.cpu);
  const bool still_idle = before != nullptr && before->idle();
  const Span span{waiter.passed_over, still_idle ? wait.span.end : cpus_[wait.cpu].idle_until};
  return span.length() >= kShortestStop ? std::optional(span) : std::nullopt;
}

// Behind a real-time thread any wait is in order, and may even be ended by a timer: the fair server's.
bool Quotas::outlasts_its_queue(const Stretch& wait) const {
  const Thread* before = scheduler_.running(wait.cpu);
  if (before == nullptr || before->realtime()) return false;
  return wait.span.length() >= kLongSlice * (std::ssize(scheduler_.queue(wait.cpu)) + 1);
}

void Quotas::on_wait(const Stretch& wait) {
  if (wait.next != State::kRunning || wait.thread.kernel || wait.thread.realtime()) return;
  Waiter& waiter = waiters_[wait.thread];
  const std::optional<Span> idle = idled_through(wait, waiter);
  const bool is_long = outlasts_its_queue(wait);
  const Nanos earlier_end = is_long ? std::exchange(waiter.long_wait_end, wait.span.end) : kNever;

  std::optional<Span> stop = idle;
  for (const Beat& beat : std::views::reverse(beats_)) {
    if (beat.time - wait.span.begin < kShortestStop) break;
    if (!beat.is_just_before(idle ? idle->end : wait.span.end, beat.time)) continue;
    Timer& timer = timers_[beat.timer];
    const bool is_known = timer.family == family_of(wait.thread) &&
                          beat.time - timer.released <= kPeriodsRemembered * (beat.time - beat.previous);
    if (is_long && is_known) waiter.explained_until = wait.span.end;
    // A group that overran its quota pays the debt back over several periods.
    const bool goes_on = timer.family == family_of(wait.thread) &&
                         wait.span.begin - timer.released <= beat.time - beat.previous;
    if (idle || beat.is_just_before(earlier_end, beat.previous) ||
        (goes_on && beat.is_just_before(earlier_end, timer.released))) {
      timer.family = family_of(wait.thread);
      timer.released = beat.time;
    } else if (!goes_on) {
      continue;
    }
    // A relative of the thread that showed the sign is stopped with it, even if it woke only meanwhile.
    stop = idle.value_or(Span{wait.span.begin, beat.time});
    break;
  }
  if (!stop) return;
  waiter.explained_until = wait.span.end;
  stopped({wait.thread, *stop});
}

}  // namespace patlab::model
