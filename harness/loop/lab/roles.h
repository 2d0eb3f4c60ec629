#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "trace/trace.h"

// What each field of an event says about who, where and when.
namespace patlab::loop::lab {

enum class Role : std::uint8_t {
  kPlain,
  kId,
  kIds,
  kThreadName,  // Also any text that is not known to be harmless.
  kPath,
  kDiskName,
  kDevice,
  kDeviceText,  // "253:0"
  kPort,
  kTime,
  // The rest hold addresses.
  kData,
  kCode,
  kReturn,
  kCallchain,
};

struct Roles {
  explicit Roles(const trace::EventType& type);

  // Whose addresses the event holds; 0 if it does not say.
  std::int64_t pid(const trace::Event& event) const { return pid_field < 0 ? 0 : event[pid_field].integer; }

  std::vector<Role> of_fields;  // Empty for a type that is left out.
  int pid_field = -1;
};

// What a kit does without: the lists of programs, libraries and modules, and whatever cannot be renamed. Asks
// about the whole type if there is no field.
bool is_left_out(const trace::EventType& type, const trace::Field* field);

// Gets each address as Symbols is asked about it, so a return address less one.
using AddressMap = std::function<std::uint64_t(std::uint64_t address, bool is_code)>;

// For the roles that hold addresses. The result may point into `buffer`.
trace::Value map_addresses(Role role, const trace::Value& value, const AddressMap& map, std::string& buffer);

}  // namespace patlab::loop::lab
