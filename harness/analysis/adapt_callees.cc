#include "analysis/adapt_callees.h"

#include <fmt/core.h>

#include <optional>
#include <ranges>

#include "model/stacks.h"

namespace patlab::analysis {

Callees::Callees(model::Model& model)
    : symbols_(model.use<model::Symbols>()),
      spaces_(model.use<model::AddressSpaces>()),
      binaries_(model.use<model::Binaries>()) {}

const std::vector<std::uint32_t>& Callees::chain(std::int64_t pid, Nanos time,
                                                 std::span<const std::uint64_t> frames) {
  chain_.clear();
  const model::Mappings& mappings = spaces_.of(pid, time);
  constexpr std::uint32_t kNone = ~std::uint32_t{0};
  std::uint32_t runtime = kNone;
  bool in_syscall = false;
  bool named = false;
  Role outer = Role::kNone;
  const auto name_the_call = [&](std::uint32_t callee) {
    if (std::exchange(named, true)) return;
    if (chain_.empty()) chain_.push_back(number_of({"?"}));
    if (callee != kNone) chain_.push_back(callee);
  };
  for (const std::size_t i : std::views::iota(std::size_t{0}, frames.size()) | std::views::reverse) {
    const std::uint64_t address = model::code_address(frames, i);
    const bool kernel = model::is_kernel_address(address);
    const model::Mapping* mapping = kernel ? nullptr : mapping_at(mappings, address, time);
    if (!kernel && mapping == nullptr) continue;
    const auto [entry, is_new] =
        kernel ? frames_.try_emplace({nullptr, address})
               : frames_.try_emplace({mapping->file, address - mapping->begin + mapping->file_offset});
    if (is_new) entry->second = kernel ? in_kernel(address) : in_program(pid, time, *mapping, address);
    const auto [role, callee] = entry->second;
    if (role == Role::kInterrupt) break;
    // A return address stands for its call, but the address that was interrupted is another each time.
    if (role == Role::kProgram || (role == Role::kCallSite && address != frames[i])) {
      chain_.push_back(callee);
      runtime = kNone;
    } else if (role == Role::kRuntime && runtime == kNone) {
      runtime = callee;
    } else if (role == Role::kDispatcher) {
      in_syscall = true;
    } else if (role == Role::kSyscall || (role == Role::kSyscallIfDispatched && outer == Role::kDispatcher)) {
      in_syscall = true;
      name_the_call(callee);
    } else if (role == Role::kDriver && in_syscall) {
      name_the_call(runtime);
      chain_.push_back(callee);
      break;
    }
    outer = role;
  }
  if (runtime != kNone && !named) chain_.push_back(runtime);
  return chain_;
}

Callees::Frame Callees::in_kernel(std::uint64_t address) {
  const model::Symbol symbol = symbols_.find(0, address);
  if (symbol.name.empty()) return {};
  if (symbol.name == "do_syscall_64" || symbol.name == "x64_sys_call" || symbol.name == "invoke_syscall")
    return {Role::kDispatcher};
  if (symbol.name.starts_with("asm_sysvec") || symbol.name == "asm_common_interrupt" ||
      symbol.name.ends_with("do_softirq"))
    return {Role::kInterrupt};
  // A call's own function often just jumps to the next, and then has no frame.
  for (const std::string_view prefix :
       {"__x64_sys_", "__arm64_sys_", "__se_sys_", "__do_sys_", "__sys_", "ksys_", "do_"}) {
    if (!symbol.name.starts_with(prefix) || symbol.binary != "[kernel]") continue;
    const std::string name = symbol.name.substr(prefix.size(), symbol.name.find('.') - prefix.size());
    return {prefix == "do_" ? Role::kSyscallIfDispatched : Role::kSyscall,
            number_of({name == "mmap_pgoff" ? "mmap" : name, CallKind::kSyscall})};
  }
  // A tracer's module runs inside other people's calls, and only while it is switched on.
  if (symbol.binary == "[kernel]" || symbol.binary.starts_with("[lttng") || symbol.binary == "[bpf]")
    return {};
  return {Role::kDriver,
          number_of({fmt::format("{} {}", symbol.name, symbol.binary), CallKind::kDriver, symbol.name})};
}

Callees::Frame Callees::in_program(std::int64_t pid, Nanos time, const model::Mapping& mapping,
                                   std::uint64_t address) {
  model::ElfFile* file = binaries_.find(*mapping.file);
  const auto bias = file != nullptr ? file->bias(mapping) : std::nullopt;
  if (!bias) return {};
  const model::Symbol symbol = symbols_.find(pid, address, time);
  if (symbol.system) return symbol.name.empty() ? Frame{} : Frame{Role::kRuntime, number_of({symbol.name})};
  Callee callee{symbol.name, CallKind::kFunction, "", symbol.binary, file->build_id()};
  const model::ElfFile::Entry* entry = file->symbol(address - *bias);
  if (entry == nullptr) {
    callee.name = symbols_.location(pid, address, time);
  } else if (!std::string_view(entry->name).ends_with(".cold")) {
    callee.probe = entry->name;
  }
  return {entry != nullptr ? Role::kProgram : Role::kCallSite, number_of(callee)};
}

std::uint32_t Callees::number_of(const Callee& callee) {
  const auto [entry, is_new] = numbers_.try_emplace({callee.name, callee.kind}, callees_.size());
  if (is_new) callees_.push_back(callee);
  return entry->second;
}

}  // namespace patlab::analysis
