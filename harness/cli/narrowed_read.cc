#include "cli/narrowed_read.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/error.h"
#include "base/plural.h"

namespace patlab::cli {
namespace {

using Names = std::initializer_list<std::string_view>;

// Where among an event's values these are; -1 for those that it lacks.
struct Slots {
  bool wanted = false;
  int host = 0;
  int tid = -1, pid = -1, comm = -1;
  int next_tid = -1, next_comm = -1;  // Of a context switch.
  int member = -1, process = -1;      // Of an event that says which process a thread is in.
};

struct Owner {
  std::int64_t tid = -1;
  std::string comm;
};

// LTTng's kernel events do not name their thread unless asked to, so this follows the context switches.
class Narrower final : public trace::Sink {
 public:
  Narrower(const TraceInput& input, const trace::Trace& trace, const trace::Selection& wanted,
           trace::Sink& sink)
      : input_(input), window_(input.window(trace)), sink_(sink), slots_(trace.types().size()) {
    std::vector<std::vector<int>> fields(slots_.size());
    for (const auto& [type, its_fields] : wanted.wanted) {
      slots_[type].wanted = true;
      fields[type] = its_fields;
    }
    bool names_threads = false;
    for (trace::TypeId type = 0; type < slots_.size(); ++type) {
      Slots& slots = slots_[type];
      if (input.narrows_threads()) add_owner_fields(trace, trace.types()[type], slots, fields[type]);
      names_threads |= slots.tid >= 0 || slots.pid >= 0 || slots.comm >= 0;
      if (slots.wanted || slots.next_tid >= 0 || slots.member >= 0)
        selection.wanted.push_back({type, std::move(fields[type])});
    }
    if (input.narrows_threads() && !names_threads) {
      fail(
          "--tid, --pid and --comm need sched_switch events or a thread context, and this trace has neither");
    }
  }

  void on_events(std::span<const trace::Event> events) override {
    kept_.clear();
    for (const trace::Event& event : events) {
      const Slots& slots = slots_[event.type];
      const bool owned = !input_.narrows_threads() || follow(event, slots);
      if (owned && slots.wanted && event.time >= window_.begin) kept_.push_back(event);
    }
    if (!kept_.empty()) sink_.on_events(kept_);
  }

  void on_loss(const trace::Loss& loss) override {
    if (loss.span.end >= window_.begin) sink_.on_loss(loss);
  }
  bool has_enough() const override { return sink_.has_enough(); }

  Span window() const { return window_; }
  trace::Selection selection;

 private:
  void add_owner_fields(const trace::Trace& trace, const trace::EventType& type, Slots& slots,
                        std::vector<int>& fields) {
    const auto add = [&](Names names) {
      for (const std::string_view name : names) {
        if (type.find(name) < 0) continue;
        fields.push_back(type.find(name));
        return static_cast<int>(fields.size()) - 1;
      }
      return -1;
    };
    slots.host = hosts_.emplace(trace.sources()[type.source].host, hosts_.size()).first->second;
    if (type.side_band) {
      slots.member = slots.tid = add({"tid"});
      slots.process = slots.pid = add({"pid"});
      return;
    }
    slots.tid = add({"context.tid", "context.vtid", "prev_tid"});
    slots.pid = add({"context.pid", "context.vpid"});
    slots.comm = add({"prev_comm", "context.comm", "context.procname"});
    if (type.name.ends_with("sched_switch")) {
      slots.next_tid = add({"next_tid", "next_pid"});
      slots.next_comm = add({"next_comm"});
    } else if (type.name == "lttng_statedump_process_state") {
      slots.member = add({"tid"});
      slots.process = add({"pid"});
    } else if (type.name == "sched_process_fork") {
      slots.member = add({"child_tid"});
      slots.process = add({"child_pid"});
    }
  }

  static std::int64_t key(const Slots& slots, std::int64_t number) {
    return std::int64_t{slots.host} << 32 | static_cast<std::uint32_t>(number);
  }

  bool follow(const trace::Event& event, const Slots& slots) {
    if (slots.member >= 0 && slots.process >= 0)
      process_of_[key(slots, event[slots.member].integer)] = event[slots.process].integer;
    Owner& running = running_[key(slots, event.cpu)];
    const std::int64_t tid = slots.tid >= 0 ? event[slots.tid].integer : running.tid;
    const auto known = process_of_.find(key(slots, tid));
    const std::int64_t pid = slots.pid >= 0               ? event[slots.pid].integer
                             : known != process_of_.end() ? known->second
                                                          : tid;
    const std::string_view comm = slots.comm >= 0      ? event[slots.comm].text()
                                  : tid == running.tid ? running.comm
                                                       : std::string_view();
    const bool owned = input_.keeps(tid, pid, comm);
    if (slots.next_tid >= 0) running.tid = event[slots.next_tid].integer;
    if (slots.next_comm >= 0) running.comm = event[slots.next_comm].text();
    return owned;
  }

  const TraceInput& input_;
  Span window_;
  trace::Sink& sink_;
  std::vector<Slots> slots_;
  std::map<std::string, int> hosts_;
  std::unordered_map<std::int64_t, Owner> running_;            // By host and CPU.
  std::unordered_map<std::int64_t, std::int64_t> process_of_;  // By host and thread.
  std::vector<trace::Event> kept_;
};

}  // namespace

trace::Trace open_events(const TraceInput& input) {
  trace::Trace trace = input.open();
  if (trace.sources().empty())
    fail("{}: holds counter totals and no events; try patlab detect", input.paths.at(0));
  return trace;
}

trace::ReadSummary read_narrowed(const TraceInput& input, trace::Trace& trace,
                                 const trace::Selection& selection, trace::Sink& sink) {
  if (!input.narrows_events()) return trace.read(selection, sink);
  Narrower narrower(input, trace, selection, sink);
  trace.narrow({INT64_MIN, narrower.window().end});  // What came before says who runs at the beginning.
  trace::ReadSummary summary = trace.read(narrower.selection, narrower);
  if (summary.span && narrower.window().begin > summary.span->end) {
    fail("--begin is after the last event, at {}", format_timestamp(summary.span->end));
  }
  return summary;
}

std::string describe_losses(const model::Losses& losses) {
  if (losses.gaps == 0) return "No events lost";
  return fmt::format("{} events lost in {}, between {} and {}",
                     losses.events > 0 ? std::to_string(losses.events) : "An unknown number of",
                     counted(losses.gaps, "gap"), format_timestamp(losses.span.begin),
                     format_timestamp(losses.span.end));
}

}  // namespace patlab::cli
