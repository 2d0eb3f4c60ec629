#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/adapt_profile.h"
#include "model/binaries.h"
#include "model/symbols.h"

namespace patlab::analysis {

// What can be called: a function of the program, a system call, or a function of a kernel module.
struct Callee {
  std::string name;
  CallKind kind = CallKind::kFunction;
  std::string probe;  // Its symbol, if a probe can be put there.
  std::string binary;
  std::string build_id;
};

// Reduces stacks to the callees that matter. Those of one name and kind are one.
class Callees {
 public:
  explicit Callees(model::Model& model);

  // Outermost first: the program's functions; then the system call and the first function of a module below
  // it, or else the runtime's function that was called. Empty for a kernel thread.
  const std::vector<std::uint32_t>& chain(std::int64_t pid, Nanos time,
                                          std::span<const std::uint64_t> frames);

  const Callee& operator[](std::uint32_t number) const { return callees_[number]; }

 private:
  enum class Role : std::uint8_t {
    kNone,
    kProgram,
    kCallSite,
    kRuntime,
    kDispatcher,
    kSyscall,
    kSyscallIfDispatched,
    kDriver,
    kInterrupt
  };
  struct Frame {
    Role role = Role::kNone;
    std::uint32_t callee = 0;
  };

  Frame in_kernel(std::uint64_t address);
  Frame in_program(std::int64_t pid, Nanos time, const model::Mapping& mapping, std::uint64_t address);
  std::uint32_t number_of(const Callee& callee);

  model::Symbols& symbols_;
  model::AddressSpaces& spaces_;
  model::Binaries& binaries_;
  std::vector<Callee> callees_;
  absl::flat_hash_map<std::pair<std::string, CallKind>, std::uint32_t> numbers_;
  absl::flat_hash_map<std::pair<const model::MappedName*, std::uint64_t>, Frame>
      frames_;  // By file and offset.
  std::vector<std::uint32_t> chain_;
};

}  // namespace patlab::analysis
