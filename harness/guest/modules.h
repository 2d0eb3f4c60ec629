#pragma once

#include <filesystem>
#include <string>

#include "guest/cache.h"

namespace patlab::guest {

// A kernel's build folder.
struct Headers {
  std::filesystem::path folder;
  std::string identity;  // Differs between builds of the kernel.
};

// Each returns a folder of .ko files.

// The tracer and the probes that detectors can use, which is about half of lttng-modules. The folder has
// none of them if the sources do not compile against that kernel.
std::filesystem::path build_lttng_modules(Cache& cache, const Headers& headers,
                                          const std::filesystem::path& sources);

// For such a folder, the compiler's first complaint. Empty for one with the modules.
std::string lttng_obstacle(const std::filesystem::path& modules);

// Everything in kmod/.
std::filesystem::path build_inducer_modules(Cache& cache, const Headers& headers);

}  // namespace patlab::guest
