#include "model/late_timers.h"

#include <algorithm>

#include "model/scheduler.h"
#include "model/stacks.h"
#include "trace/counter_file.h"

namespace patlab::model {
namespace {

constexpr Probe kStart{.name = "timer:hrtimer_start", .lttng = "timer_hrtimer_start"};
constexpr Probe kExpire{.name = "timer:hrtimer_expire_entry", .lttng = "timer_hrtimer_expire_entry"};

// Cancelled timers are not followed, so they pile up.
constexpr std::size_t kMostTimers = 1 << 16;

// From a handler's last event to the interrupted code, with room for a timer that a hypervisor has to set.
constexpr Nanos kWayBack = 250 * kMicrosecond;

// A cycle counter samples by an interrupt that cannot be masked, and by no timer.
bool is_clock(const trace::EventType& type) { return trace::bare_event_name(type.name).ends_with("-clock"); }

}  // namespace

LateTimers::LateTimers(Model& model) : threads_(model.use<Threads>()) {
  Scheduler& scheduler = model.use<Scheduler>();
  Stacks& stacks = model.use<Stacks>();
  coverage_ = stacks.coverage() & if_present(scheduler.coverage()) & Coverage{.probes = {kStart, kExpire}};
  if (coverage_.available() && std::ranges::none_of(model.trace().types(), is_clock))
    coverage_.missing = "the CPU samples are by a cycle counter, not by cpu-clock";
  if (!coverage_.available()) return;

  const auto on_start = [this](const trace::Event& event, const Thread* thread) {
    if (event.time < lost_until_) return;
    if (timers_.size() == kMostTimers) timers_.clear();
    timers_[event[0].integer] = {event.time, event[1].integer, thread != nullptr ? thread->tid : 0};
  };
  coverage_ =
      coverage_ & threads_.bind(kStart, {"hrtimer", "expires"}, on_start) &
      model.bind(kExpire, {"hrtimer", "now"}, [this](const trace::Event& event) { on_expiry(event); });
  model.use<Interrupts>().returned.connect(
      [this](const Interruption& handler) { cpus_[handler.cpu].returned = handler.span.end; });
  stacks.samples.connect([this](const Sample& sample) { on_sample(sample); });
  scheduler.waking.connect([this](const Waking& waking) {
    if (waking.cause.waker == Waker::kTimer) on_timer_waking(waking.thread);
  });
  model.losses.connect([this](const trace::Loss& loss) {
    if (!coverage_.affected_by(loss)) return;
    lost_until_ = std::max(lost_until_, loss.span.end);
    timers_.clear();
    for (Cpu& cpu : cpus_) close(cpu);
  });
  model.end.connect([this](Span) {
    for (Cpu& cpu : cpus_) close(cpu);
  });
}

void LateTimers::on_expiry(const trace::Event& event) {
  if (!is_cpu(event.cpu)) return;
  Cpu& cpu = cpus_[event.cpu];
  const Nanos now = event[1].integer;
  const auto entry = timers_.extract(event[0].integer);
  if (cpu.now != now) close(cpu);
  cpu.firing_for = 0;
  if (!entry) return;

  // A timer may be set for a time that has passed already.
  const Timer& timer = entry.mapped();
  Nanos overdue = 0;
  if (__builtin_sub_overflow(now, timer.expires, &overdue)) return;
  cpu.firing = {event.time - std::max<Nanos>(0, std::min(overdue, event.time - timer.started)), event.time};
  cpu.firing_for = timer.starter;
  if (cpu.now) return;
  cpu.now = now;
  cpu.interrupt.cpu = event.cpu;
  cpu.interrupt.late = cpu.firing;
  cpu.interrupt.back_to_back = cpu.returned && cpu.firing.begin - *cpu.returned < kWayBack;
}

void LateTimers::on_sample(const Sample& sample) {
  if (sample.tid <= 0 || !is_cpu(sample.cpu) || !cpus_[sample.cpu].now) return;
  SampledInterrupt& interrupt = cpus_[sample.cpu].interrupt;
  if (interrupt.interrupted.serial != 0) return;
  interrupt.interrupted = threads_.get(sample.tid);
  interrupt.frames = {};
  std::copy_n(sample.frames.begin(), std::min(sample.frames.size(), interrupt.frames.size()),
              interrupt.frames.begin());
}

void LateTimers::on_timer_waking(const Thread& thread) {
  for (Cpu& cpu : cpus_) {
    if (cpu.firing_for != thread.tid) continue;
    cpu.firing_for = 0;
    woke(cpu.interrupt.wakeups.emplace_back(TimerWakeup{thread, cpu.firing}));
  }
}

void LateTimers::close(Cpu& cpu) {
  if (cpu.interrupt.interrupted.serial != 0) sampled(cpu.interrupt);
  cpu.interrupt.interrupted.serial = 0;
  cpu.interrupt.wakeups.clear();
  cpu.now.reset();
  cpu.firing_for = 0;
}

}  // namespace patlab::model
