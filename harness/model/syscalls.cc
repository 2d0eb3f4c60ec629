#include "model/syscalls.h"

#include <fmt/core.h>
#include <seccomp.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "trace/words.h"

namespace patlab::model {
namespace {

using trace::take_prefix;
using trace::Tracer;

constexpr Probe kEverySyscall{.kind = Probe::Kind::kSyscall, .name = "*"};
constexpr std::int64_t kMostNumbers = 8192;  // MIPS counts from 4000 to over 6000.

// What an event type says about system calls.
struct Role {
  trace::TypeId type = 0;
  bool entry = false;
  std::string_view name;  // Empty for an event that serves many calls.
  bool raw = false;       // One of the pair of events that serves every call.
};

bool has_field(const trace::EventType& type, std::string_view name) { return type.find(name) >= 0; }

std::optional<Role> role_of(trace::TypeId id, const trace::EventType& type, Tracer tracer) {
  std::string_view name = type.name;
  if (tracer == Tracer::kLttngUser) return std::nullopt;
  for (const char* prefix : {"compat_", "syscalls:", "raw_syscalls:"}) take_prefix(name, prefix);
  // Before 2.6, LTTng named each entry after the kernel's function, so its "sys_exit" enters exit().
  if (name == "sys_enter" || (name == "sys_exit" && has_field(type, "ret"))) {
    return Role{id, name == "sys_enter", "", true};
  }
  if (name == "exit_syscall") return Role{id, false};
  const bool lttng = tracer == Tracer::kLttngKernel;
  const bool exit = take_prefix(name, lttng ? "syscall_exit_" : "sys_exit_");
  if (!exit && !take_prefix(name, lttng ? "syscall_entry_" : "sys_enter_") &&
      !(lttng && take_prefix(name, "sys_"))) {
    return std::nullopt;
  }
  return Role{id, !exit, name == "unknown" ? "" : name};
}

// A call that was recorded twice counts once: by the preferred tracer, and in its fullest form.
std::vector<Role> roles_in(const trace::Trace& trace) {
  const auto tracer_of = [&](trace::TypeId id) { return trace.sources()[trace.types()[id].source].tracer; };
  const auto rank = [&](const Role& role) {
    return std::pair(tracer_of(role.type), role.raw == (tracer_of(role.type) == Tracer::kLttngKernel));
  };
  std::vector<Role> roles;
  for (trace::TypeId id = 0; id < trace.types().size(); ++id) {
    const auto role = role_of(id, trace.types()[id], tracer_of(id));
    if (!role) continue;
    if (!roles.empty() && rank(*role) < rank(roles.front())) roles.clear();
    if (roles.empty() || rank(*role) == rank(roles.front())) roles.push_back(*role);
  }
  return roles;
}

// libseccomp's number for what `uname -m` says, or 0.
std::uint32_t architecture_of(std::string machine) {
  if (machine.starts_with("armv")) machine = "arm";
  if (machine.starts_with("i") && machine.ends_with("86")) machine = "x86";
  return seccomp_arch_resolve_name(machine.c_str());
}

}  // namespace

Syscalls::Syscalls(Model& model, std::vector<std::string_view> only)
    : threads_(model.use<Threads>()), only_(std::move(only)) {
  const trace::Trace& trace = model.trace();
  Coverage entries{.probes = {kEverySyscall}, .missing = "system calls were not recorded"};
  Coverage exits{.missing = "the returns from system calls were not recorded"};
  if (!only_.empty()) entries = {.missing = fmt::format("{} was not recorded", only_.front())};
  for (const std::string_view name : only_) entries.probes.push_back({Probe::Kind::kSyscall, name});
  bool names_threads = true;
  for (const Role& role : roles_in(trace)) {
    const trace::EventType& type = trace.types()[role.type];
    const std::uint32_t architecture = architecture_of(trace.sources()[type.source].machine);
    const bool can_tell = only_.empty() || !role.entry || (role.raw && architecture != 0);
    if (role.name.empty() ? !can_tell : !wants(role.name)) continue;
    if (role.entry) {
      entries = entries | bind_entry(role.type, role.name, architecture);
    } else {
      exits = exits | bind_exit(role.type, role.name);
    }
    names_threads &=
        has_field(type, "context.tid") || has_field(type, "context.vtid") || has_field(type, "perf_tid");
  }
  coverage_ = entries & exits & (names_threads ? if_present(threads_.coverage()) : threads_.coverage());
  model.losses.connect([this](const trace::Loss& loss) {
    if (!coverage_.affected_by(loss)) return;
    open_.clear();
    lost_until_ = std::max(lost_until_, loss.span.end);
  });
}

Coverage Syscalls::bind_entry(trace::TypeId type, std::string_view name, std::uint32_t architecture) {
  const std::uint32_t kind = name.empty() ? kNone : kind_named(std::string(name));
  return threads_.bind(
      type, name.empty() ? Model::Fields{"id"} : Model::Fields{},
      [this, kind, architecture](const trace::Event& event, const Thread* thread) {
        if (thread == nullptr || thread->idle() || event.time < lost_until_) return;
        open_[*thread] = {event.time, kind != kNone ? kind : kind_numbered(event[0].integer, architecture)};
      });
}

Coverage Syscalls::bind_exit(trace::TypeId type, std::string_view name) {
  // A 32-bit program's execve can return as another call of the new program's table.
  const std::uint32_t execve = kind_named("execve");
  const std::uint32_t kind = name.empty() ? kNone : kind_named(std::string(name));
  return threads_.bind(type, {"ret?"}, [this, kind, execve](const trace::Event& event, const Thread* thread) {
    if (thread == nullptr) return;
    const Open open = std::exchange(open_[*thread], {});
    if (open.kind == kNone || (kind != kNone && kind != open.kind && open.kind != execve)) return;
    if (wants(names_[open.kind]))
      returned({*thread, {open.begin, event.time}, names_[open.kind], open.kind, event[0].integer});
  });
}

bool Syscalls::wants(std::string_view name) const {
  return only_.empty() || std::ranges::find(only_, name) != only_.end();
}

std::uint32_t Syscalls::kind_named(const std::string& name) {
  const auto [entry, is_new] = by_name_.try_emplace(name, names_.size());
  if (is_new) names_.push_back(name);
  return entry->second;
}

std::uint32_t Syscalls::kind_numbered(std::int64_t number, std::uint32_t architecture) {
  if (number < 0 || number >= kMostNumbers) return kind_named("unknown");
  if (by_number_.empty()) by_number_.assign(kMostNumbers, kNone);
  std::uint32_t& kind = by_number_[number];
  if (kind == kNone) {
    const std::unique_ptr<char, void (*)(void*)> name(
        architecture == 0 ? nullptr
                          : seccomp_syscall_resolve_num_arch(architecture, static_cast<int>(number)),
        std::free);
    kind = kind_named(name ? name.get() : "#" + std::to_string(number));
  }
  return kind;
}

}  // namespace patlab::model
