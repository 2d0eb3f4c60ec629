#pragma once

#include <filesystem>
#include <map>
#include <string>

// For speed more than size. The archives hold no owners and no times.
namespace patlab::trace {

// The folder, under its own name.
void write_zip(const std::filesystem::path& folder, const std::filesystem::path& archive);

void write_gzip(const std::filesystem::path& file, const std::filesystem::path& archive);

// Executable files, by name, as the kernel wants an initramfs.
void write_cpio(const std::map<std::string, std::string>& programs, const std::filesystem::path& archive);

}  // namespace patlab::trace
