#include "loop/lttng_layout.h"

#include <array>

#include "model/block_flags.h"
#include "model/thread.h"

namespace patlab::loop {
namespace {

using trace::Tracer;

// How a name begins, without its subsystem, and how LTTng's does. The first that fits is taken.
constexpr std::pair<std::string_view, std::string_view> kBeginnings[] = {
    {"sched_", "sched_"},
    {"block_", "block_"},
    {"irq_handler_", "irq_handler_"},
    {"softirq_", "irq_softirq_"},
    {"hrtimer_", "timer_hrtimer_"},
    {"mm_page_", "kmem_mm_page_"},
    {"cpu_frequency", "power_cpu_frequency"},
    {"sys_enter_", "syscall_entry_"},
    {"sys_exit_", "syscall_exit_"},
};

// By model::Departure. Trace Compass takes 0x40 for dead, and later kernels 0x10.
constexpr std::array<std::int64_t, 6> kTaskStates{0, 0x1, 0x2, 0x402, 0x4, 0x50};

}  // namespace

std::string lttng_name(const trace::EventType& type, Tracer tracer) {
  const std::string bare = type.name.substr(type.name.find(':') + 1);
  if (bare == "sys_enter") return "syscall_entry_unknown";
  if (bare == "exit_syscall" || (bare == "sys_exit" && type.find("ret") >= 0)) return "syscall_exit_unknown";
  // Before 2.6, LTTng named each entry after the kernel's function.
  if (tracer == Tracer::kLttngKernel && (bare.starts_with("sys_") || bare.starts_with("compat_sys_")))
    return std::string(bare).replace(bare.find("sys_"), 4, "syscall_entry_");
  for (const auto& [theirs, lttngs] : kBeginnings) {
    if (bare.starts_with(theirs)) return std::string(lttngs) + bare.substr(theirs.size());
  }
  return type.name;
}

Recoding to_lttng_field(std::string_view event, trace::Field& field, Tracer tracer) {
  std::string& name = field.name;
  Recoding recoding = Recoding::kNone;
  if (event == "sched_switch" && name == "prev_state") recoding = Recoding::kTaskState;
  if (tracer != Tracer::kLttngKernel && event.starts_with("block_") && name == "rwbs")
    recoding = Recoding::kBlockFlags;
  if (tracer != Tracer::kLttngKernel && event.starts_with("sched_")) {
    if (name.ends_with("prio") && field.kind != trace::Field::Kind::kText) recoding = Recoding::kPriority;
    // To the kernel, a "pid" is a thread's id.
    if (name == "pid" || (name.ends_with("_pid") && name != "common_pid")) name[name.size() - 3] = 't';
  }
  if (recoding != Recoding::kNone) field = {name, trace::Field::Kind::kSigned};
  return recoding;
}

trace::Value recode(Recoding recoding, const trace::Value& value, const model::TaskStates& states,
                    Tracer tracer) {
  if (recoding == Recoding::kPriority)
    return {static_cast<std::int32_t>(value.integer) - std::int64_t{model::Thread::kFirstFairPriority}};
  if (recoding == Recoding::kBlockFlags) return {model::block_flags(value)};
  if (recoding == Recoding::kNone) return value;
  // Trace Compass shows the mark of preemption as an unknown state, also in LTTng's own traces.
  const model::Departure departure = states.decode(value, false);
  const bool as_it_is = tracer == Tracer::kLttngKernel && departure != model::Departure::kPreempted;
  return as_it_is ? value : trace::Value{kTaskStates[static_cast<int>(departure)]};
}

}  // namespace patlab::loop
