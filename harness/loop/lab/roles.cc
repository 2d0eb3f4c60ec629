#include "loop/lab/roles.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <cstring>

#include "loop/ctf_copy.h"
#include "model/pace.h"
#include "model/stacks.h"
#include "trace/perf/writer.h"

namespace patlab::loop::lab {
namespace {

using Kind = trace::Field::Kind;
using Words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view name, Words words) { return std::ranges::count(words, name) > 0; }

bool has(const trace::EventType& type, std::string_view part) {
  return type.name.find(part) != std::string::npos;
}

Role role_of_text(const trace::EventType& type, std::string_view name) {
  if (is_one_of(name, {"rwbs", "prev_state"}) || has(type, "irq_handler")) return Role::kPlain;
  if (name == "bdi" || (name == "name" && has(type, "writeback"))) return Role::kDeviceText;
  if (name == "diskname") return Role::kDiskName;
  return is_one_of(name, {"filename", "path"}) ? Role::kPath : Role::kThreadName;
}

Role role_of(const trace::EventType& type, const trace::Field& field) {
  const std::string_view name = std::string_view(field.name).substr(field.name.rfind('.') + 1);
  if (is_left_out(type, &field) || field.kind == Kind::kFloat) return Role::kPlain;
  if (field.kind == Kind::kText) return role_of_text(type, name);
  if (field.kind == Kind::kBytes) {
    if (name == "vtids" && field.element_size == 4) return Role::kIds;
    return name == "callchain" || name.starts_with("callstack") ? Role::kCallchain : Role::kPlain;
  }
  // An inode's number, like an id, tells how long the machine has been at work.
  if (std::ranges::any_of(Words{"tid", "pid", "tgid", "_ino"}, [&](auto end) { return name.ends_with(end); }))
    return Role::kId;
  if (is_one_of(name, {"dev", "sb_dev"})) return Role::kDevice;
  if (is_one_of(name, {"sport", "dport"})) return Role::kPort;
  if (has(type, "hrtimer") && is_one_of(name, {"now", "expires", "softexpires"})) return Role::kTime;
  if (is_one_of(name, {"ip", "function"})) return Role::kCode;
  if (is_one_of(name, {"site", "call_site"})) return Role::kReturn;
  return field.hex || is_one_of(name, {"rqtp", "rmtp"}) ? Role::kData : Role::kPlain;
}

}  // namespace

Roles::Roles(const trace::EventType& type)
    : pid_field(std::max(type.find("context.pid"), type.find("context.vpid"))) {
  if (is_left_out(type, nullptr)) return;
  of_fields.reserve(type.fields.size());
  for (const trace::Field& field : type.fields) of_fields.push_back(role_of(type, field));
}

bool is_left_out(const trace::EventType& type, const trace::Field* field) {
  if (field == nullptr) {
    // Only the corpus's newer runs list these, which would set them apart.
    if (type.name == model::Pace::kProbe.name || has(type, "mm_vmscan_kswapd_wake")) return true;
    return type.name == "perf:mmap" || has(type, "lttng_ust_statedump:") || has(type, "lttng_ust_lib:");
  }
  return field->kind == Kind::kCompound || field->name.starts_with("context.user_");
}

trace::Value map_addresses(Role role, const trace::Value& value, const AddressMap& map, std::string& buffer) {
  const auto map_one = [&](std::uint64_t address, bool is_return) {
    constexpr std::uint64_t kLowest = 0x10000;
    if (address < kLowest || address >= PERF_CONTEXT_MAX) return address;
    return map(address - (is_return ? 1 : 0), role != Role::kData) + (is_return ? 1 : 0);
  };
  if (role != Role::kCallchain)
    return {static_cast<std::int64_t>(map_one(value.integer, role == Role::kReturn))};
  buffer.clear();
  // As in model::code_address(), the first frame in the kernel and in user space are no return addresses.
  std::uint64_t inner = PERF_CONTEXT_MAX;
  for (std::string_view rest = value.bytes(); rest.size() >= 8; rest.remove_prefix(8)) {
    std::uint64_t frame = 0;
    std::memcpy(&frame, rest.data(), sizeof frame);
    const bool is_return =
        inner < PERF_CONTEXT_MAX && model::is_kernel_address(inner) == model::is_kernel_address(frame);
    trace::perf::put(buffer, map_one(frame, is_return));
    inner = frame;
  }
  return text_value(buffer);
}

}  // namespace patlab::loop::lab
