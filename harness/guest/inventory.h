#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace patlab::guest {

// Lists the name and size of every file and link below `folder`.
void write_inventory(const std::filesystem::path& folder, const std::filesystem::path& inventory);

// The first difference, such as "boot/vmlinuz is missing". Files that were added do not count.
std::optional<std::string> find_damage(const std::filesystem::path& folder,
                                       const std::filesystem::path& inventory);

}  // namespace patlab::guest
