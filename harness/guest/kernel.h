#pragma once

#include <filesystem>
#include <string>

#include "guest/modules.h"

namespace patlab::guest {

// A kernel that the guest can boot.
struct Kernel {
  std::string release;
  std::filesystem::path image;
  std::filesystem::path root;  // Its modules are in lib/modules/RELEASE below this.
  Headers headers;
};

// `choice` is a series of Debian's, as in kDebianKernels, or a folder in which a kernel was built.
// Empty is the first series. Check a user's choice first.
Kernel obtain_kernel(Cache& cache, const std::string& choice);

// Throws unless obtain_kernel() could use it. Needs no network.
void check_kernel_choice(const std::string& choice);

// Lets modprobe find the modules in lib/modules/RELEASE below `root`.
void index_modules(const std::filesystem::path& root, const std::string& release);

}  // namespace patlab::guest
