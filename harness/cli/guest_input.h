#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"
#include "guest/site.h"

namespace patlab::cli {

// For a command that was given no --duration.
inline constexpr Nanos kLongestGuestRun = 600 * kSecond;

// The options of commands that run a program of the user's in the guest.
struct GuestInput {
  Options options();

  // Throws if any of them was given, for a command that was not asked for a guest.
  void refuse_any() const;

  // Makes a guest that has the errand's program, its libraries and the files that its arguments name, and
  // completes the errand for it. `furnish` may add more.
  std::unique_ptr<guest::Site> open(record::Errand& errand,
                                    const std::function<void(guest::Layer&)>& furnish = {}) const;

  std::vector<std::string> files;
  std::vector<std::string> modules;
  std::string kernel;
  std::optional<std::int64_t> cpus;
  std::optional<std::int64_t> memory_mb;
};

Option kernel_option(std::string& choice);

// Prints a slow step on standard error.
void report_step(std::string_view step);

}  // namespace patlab::cli
