#include <fmt/core.h>

#include <tuple>

#include "detect/detector.h"
#include "detect/episodes.h"
#include "detect/lock_episodes.h"
#include "model/late_timers.h"
#include "model/stacks.h"
#include "model/symbols.h"

namespace patlab::detect {
namespace {

using model::SampledInterrupt;

// A thread's serial, the instruction at which it took an interrupt, and that code's caller.
using Place = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>;

// The late interrupts that came at one place. The other counts run from the first of them to the last.
struct Stalls {
  SampledInterrupt longest;
  std::int64_t count = 0;
  Nanos late = 0;
  ThreadShares victims;
  std::int64_t punctual = 0, punctual_since_last = 0;
  std::int64_t strays = 0, strays_at_last = 0;
  int last_cpu = -1;

  double late_share() const { return ratio(count, count + punctual); }
  double place_share() const { return ratio(count, count + strays); }
};

// Interrupts come in at the very instruction that enables them, so there nearly all are late, and nearly all
// late ones are there. A CPU that a hypervisor or firmware stops is late wherever it happens to be.
class IrqLatency final : public Detector {
 public:
  IrqLatency(model::Model& model, const Limits& limits)
      : timers_(model.use<model::LateTimers>()),
        symbols_(model.use<model::Symbols>()),
        min_stalls_(limits["min_stalls"]),
        min_late_(limits.ms("min_late_ms")),
        min_late_share_(limits["min_late_share"]),
        min_place_share_(limits["min_place_share"]),
        places_(kLongestPause, [this](Span span, const Stalls& stalls) { judge(span, stalls); }) {
    timers_.sampled.connect([this](const SampledInterrupt& interrupt) { on_interrupt(interrupt); });
    if (timers_.coverage().available())
      model.every(kLongestPause, [this](Span window) { places_.sweep(window.end); });
    measure(0);
  }

  model::Coverage coverage() const override { return timers_.coverage() & symbols_.coverage(); }

  void finish() override {
    places_.close_all();
    if (!saw_kernel_) doubt("no CPU sample fell into a thread's kernel code");
  }

 private:
  struct Cpu {
    std::int64_t strays = 0;  // Late interrupts that no established place accounts for.
    std::optional<Place> just_stalled;
    Nanos sampled = 0;
  };

  static constexpr Nanos kLongestPause = 60 * kSecond;
  // From so many on, a place's stalls are no sign of noise, and one bad driver does not hide another.
  static constexpr int kEstablished = 3;

  void on_interrupt(const SampledInterrupt& interrupt) {
    const bool late = interrupt.late.length() >= min_late_;
    auto& [strays, just_stalled, sampled] = cpus_[interrupt.cpu];
    if (interrupt.late.begin - std::exchange(sampled, interrupt.late.end) > min_late_) just_stalled.reset();
    const std::optional<Place> previous = std::exchange(just_stalled, std::nullopt);
    if (!model::is_kernel_address(interrupt.frames[0])) {
      strays += late ? 1 : 0;
      return;
    }
    saw_kernel_ = true;
    const std::uint64_t caller = model::is_kernel_address(interrupt.frames[1]) ? interrupt.frames[1] : 0;
    const Place place{interrupt.interrupted.serial, interrupt.frames[0], caller};
    if (late) just_stalled = place;
    // The thread has not run since its stall, so this sample says nothing new.
    if (interrupt.back_to_back && previous == place) return;
    if (!late) {
      if (Stalls* stalls = places_.find(place)) ++stalls->punctual_since_last;
      return;
    }
    Stalls& stalls = places_.extend(place, interrupt.late);
    if (stalls.count++ == 0 || interrupt.late.length() > stalls.longest.late.length())
      stalls.longest = interrupt;
    stalls.late += interrupt.late.length();
    for (const model::TimerWakeup& wakeup : interrupt.wakeups)
      stalls.victims.add(wakeup.thread, wakeup.late.length());
    stalls.punctual += std::exchange(stalls.punctual_since_last, 0);
    if (std::exchange(stalls.last_cpu, interrupt.cpu) == interrupt.cpu)
      stalls.strays += strays - stalls.strays_at_last;
    if (stalls.count < kEstablished || stalls.late_share() < min_late_share_) ++strays;
    stalls.strays_at_last = strays;
  }

  void judge(Span span, const Stalls& stalls) {
    if (stalls.late_share() < min_late_share_ || stalls.place_share() < min_place_share_) return;
    const auto count = static_cast<double>(stalls.count);
    measure(count);
    if (count < min_stalls_) return;
    const Party thread = stalls.longest.interrupted.party();
    Finding finding{.span = span,
                    .culprits = {thread},
                    .victims = stalls.victims.parties(),
                    .lost = stalls.late,
                    .evidence = {{"stalls", count, min_stalls_},
                                 {"longest_late_ms", to_ms(stalls.longest.late.length()), to_ms(min_late_)},
                                 {"late_share", stalls.late_share(), min_late_share_},
                                 {"place_share", stalls.place_share(), min_place_share_}},
                    .function = function_of(stalls.longest.frames)};
    if (!finding.function.empty()) finding.culprits.push_back(function_party(finding.function));
    finding.summary = fmt::format(
        "{} kept interrupts off {} times, which held its CPU's timers back by {} on average. It enabled them "
        "again {}.",
        describe(thread), stalls.count, format_duration(stalls.late / stalls.count),
        finding.function.empty() ? fmt::format("at {:#x}", stalls.longest.frames[0])
                                 : "in " + finding.function);
    report(std::move(finding));
  }

  // The innermost that is more than the kernel's way to enable interrupts, if the stack reaches it.
  std::string function_of(std::span<const std::uint64_t> frames) const {
    std::string name;
    for (std::size_t i = 0; i < frames.size() && model::is_kernel_address(frames[i]); ++i) {
      name = symbols_.find(0, model::code_address(frames, i)).name;
      const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
      if (!has("unlock_irq") && !has("irq_enable") && !has("irq_restore") && !has("restore_fl")) break;
    }
    return name;
  }

  model::LateTimers& timers_;
  model::Symbols& symbols_;
  double min_stalls_;
  Nanos min_late_;
  double min_late_share_, min_place_share_;
  Episodes<Place, Stalls> places_;
  model::PerCpu<Cpu> cpus_;
  bool saw_kernel_ = false;
};

const Registration kPattern({
    .name = "irq-latency",
    .summary = "Kernel code keeps interrupts off for long",
    .story =
        "While a driver has interrupts off, its CPU serves no timer and no device. Threads that those would "
        "wake sleep on, whatever their priority, and the scheduler's own figures show no delay.",
    .rule =
        "Compares each timer interrupt with when it was due, and takes from its CPU sample where it came in. "
        "Late interrupts must recur at one kernel instruction of one thread, at which few come on time, and "
        "few may come late elsewhere, as they do when a hypervisor stops the CPU. It names the thread and "
        "the "
        "function, and as victims the threads whose timers were held back.",
    .advice = "Shorten the section between spin_lock_irqsave or local_irq_save and its end in that function: "
              "poll or "
              "copy outside it, or move the work to a threaded handler or a workqueue. Until then, keep that "
              "thread "
              "off the CPUs of urgent work.",
    .signal = "stalls",
    .thresholds = {{"min_stalls", 10, "Late interrupts at one place, with no pause of a minute"},
                   {"min_late_ms", 5, "An interrupt is late from this long after its first timer was due"},
                   {"min_late_share", 0.9, "Of the sampled interrupts at that place, those that are late"},
                   {"min_place_share", 0.6, "Of the busy CPU's late interrupts, those at that place"}},
    .causes = {"scheduler-latency"},
    .make = make<IrqLatency>,
});

}  // namespace
}  // namespace patlab::detect
