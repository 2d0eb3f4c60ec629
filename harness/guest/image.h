#pragma once

#include <filesystem>
#include <string>

#include "guest/cache.h"

namespace patlab::guest {

// The parts of the guest that are the same for every boot.
struct Image {
  std::string kernel_release;
  std::filesystem::path kernel;
  std::filesystem::path initramfs;
  std::filesystem::path disk;      // Read-only.
  std::filesystem::path tree;      // What the disk holds, but for the kernel's modules.
  std::filesystem::path inducers;  // The modules of kmod/.
  std::string lttng_obstacle;      // Why the disk has no LTTng modules; empty if it has.
};

// Downloads and builds what the cache lacks. See obtain_kernel() for the choice.
Image assemble_image(Cache& cache, const std::string& kernel_choice = {});

// Whether assemble_image() can do without the network.
bool image_is_downloaded(const Cache& cache);

// Makes an ext4 file system of `megabytes` that holds `tree`.
void make_disk(const std::filesystem::path& tree, const std::filesystem::path& disk, int megabytes);

}  // namespace patlab::guest
