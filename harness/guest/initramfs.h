#pragma once

#include <filesystem>
#include <string>

#include "guest/kernel.h"

namespace patlab::guest {

// Where a guest has the agent, the workloads and, below it, modules/.
inline constexpr const char* kGuestProgramDir = "/usr/lib/patlab";

// The guest's first program. It lays the second disk's "upper" folder over the first disk and starts the
// agent.
std::string init_script();

// Holds that script, BusyBox from the system in `tree`, and the drivers that the kernel has as modules.
void write_initramfs(const std::filesystem::path& tree, const Kernel& kernel,
                     const std::filesystem::path& file);

}  // namespace patlab::guest
