#include "report/perfetto/details.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "model/block.h"
#include "model/disks.h"
#include "model/kernel_locks.h"
#include "model/locks.h"
#include "model/stacks.h"

namespace patlab::report::perfetto {
namespace {

using Kind = trace::Field::Kind;

constexpr std::size_t kLongestArray = 32;

// Events that slices already show, or that only describe the machine.
bool is_shown_otherwise(const trace::EventType& type, bool has_slices) {
  const auto has = [&](std::string_view part) { return type.name.find(part) != std::string::npos; };
  constexpr std::array kDescriptive{"statedump", "lttng_ust_lib:", "perf:"};
  constexpr std::array kInSlices{"sched_switch", "sched_wak",       "sched_stat", "irq_",       "hrtimer_",
                                 "patlab:lock_", "lock:contention", "block_rq_",  "block_getrq"};
  return type.side_band || std::ranges::any_of(kDescriptive, has) ||
         (has_slices && std::ranges::any_of(kInSlices, has));
}

}  // namespace

Details::Details(model::Model& model, File& file, ThreadTracks& tracks)
    : file_(file), tracks_(tracks), symbols_(model.use<model::Symbols>()) {
  auto& threads = model.use<model::Threads>();
  const bool has_slices = threads.coverage().available();
  if (has_slices) {
    show_locks(model);
    show_block_requests(model);
  }
  const auto& types = model.trace().types();
  for (trace::TypeId id = 0; id < types.size(); ++id) {
    if (is_shown_otherwise(types[id], has_slices)) continue;
    model::Model::Fields fields;
    for (const trace::Field& field : types[id].fields) fields.emplace_back(field.name);
    threads.bind(id, std::move(fields),
                 [this, &types](const trace::Event& event, const model::Thread* thread) {
                   add_instant(types[event.type], event, thread);
                 });
  }
}

void Details::add_lock(const auto& use, Lanes& lanes, std::string_view lanes_name) {
  if (use.thread.idle()) return;
  const model::LockId id = use.lock.id;
  const model::Symbol variable = symbols_.find(id.pid, id.address, use.span.begin);
  arguments_.clear();
  if (!variable.name.empty())
    arguments_.push_back({"variable", fmt::format("{}+{:#x}", variable.name, variable.offset)});
  if (use.site != 0)
    arguments_.push_back({"function", function_at(symbols_, id.pid, use.site, use.span.begin)});
  lanes.add(file_, lanes_name, tracks_.of(use.thread), use.span, fmt::format("lock {:#x}", id.address),
            arguments_);
}

void Details::show_locks(model::Model& model) {
  const auto on_wait = [this](const model::LockWait& wait) {
    add_lock(wait, locks_[wait.thread].waits, "waits for");
  };
  model.use<model::KernelLocks>().waited.connect(on_wait);
  model.use<model::Locks>().waited.connect(on_wait);
  model.use<model::Locks>().held.connect(
      [this](const model::LockHold& hold) { add_lock(hold, locks_[hold.thread].holds, "holds"); });
}

void Details::show_block_requests(model::Model& model) {
  const auto& disks = model.use<model::Disks>();
  model.use<model::Block>().completed.connect([this, &disks](const model::BlockRequest& request) {
    DiskLanes& disk = disks_[request.device];
    if (disk.queue_name.empty()) {
      const std::string name = describe(disks.party(request.device));
      disk = {name + ": in the queue", name + ": being served"};
    }
    arguments_ = {{"bytes", static_cast<std::int64_t>(request.bytes)}, {"sector", request.sector}};
    if (!request.submitter.idle()) arguments_.push_back({"submitter", describe(request.submitter.party())});
    const std::string_view name = name_of(request.operation);
    if (request.queued < request.issued)
      disk.queue.add(file_, disk.queue_name, 0, {request.queued, request.issued}, name, arguments_);
    disk.service.add(file_, disk.service_name, 0, {request.issued, request.completed}, name, arguments_);
  });
}

void Details::add_instant(const trace::EventType& type, const trace::Event& event,
                          const model::Thread* thread) {
  const bool owned = thread != nullptr && !thread->idle();
  arguments_.clear();
  for (std::size_t i = 0; i < type.fields.size(); ++i)
    add_field(type.fields[i], event[i], owned ? thread->process() : 0, event.time);
  const Span moment{event.time, event.time};
  if (owned) return file_.slice(tracks_.of(*thread), moment, type.name, arguments_);
  unowned_.add(file_, "Events of no thread", 0, moment, type.name, arguments_);
}

void Details::add_field(const trace::Field& field, const trace::Value& value, std::int32_t pid, Nanos time) {
  const auto bits = static_cast<std::uint64_t>(value.integer);
  const auto name_at = [&](std::uint64_t address) {
    const std::string name = symbols_.find(pid, address, time).name;
    return name.empty() ? "?" : name;
  };
  if (field.name == "context.callchain") {
    model::read_callchain(value, frames_);
    std::vector<std::string> names(frames_.size());
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = name_at(model::code_address(frames_, i));
    arguments_.push_back({"stack", fmt::format("{}", fmt::join(names, " < "))});
  } else if (field.name == "context.ip" || field.name == "site") {
    arguments_.push_back(
        {field.name == "site" ? "site" : "function", name_at(bits - (field.name == "site"))});
  } else if (field.name.starts_with("context.") || field.name.starts_with("common_")) {
    return;
  } else if (field.kind == Kind::kBytes) {
    if (field.element_size != 1 || value.bytes().size() > kLongestArray) return;
    const std::vector<unsigned char> bytes(value.bytes().begin(), value.bytes().end());
    arguments_.push_back({field.name, fmt::format("{}", fmt::join(bytes, "."))});
  } else if (field.kind == Kind::kText || field.kind == Kind::kCompound) {
    arguments_.push_back({field.name, std::string(value.text())});
  } else if (field.kind == Kind::kFloat) {
    arguments_.push_back({field.name, std::bit_cast<double>(bits)});
  } else if (field.hex) {
    arguments_.push_back({field.name, Argument::Pointer{bits}});
  } else {
    arguments_.push_back(field.kind == Kind::kSigned ? Argument{field.name, value.integer}
                                                     : Argument{field.name, bits});
  }
}

}  // namespace patlab::report::perfetto
