#pragma once

#include <filesystem>

namespace patlab::record {

// The file in its layer, if it is on an overlay file system whose layers are in reach; else the file itself.
// LTTng cannot put a probe into a file through the overlay.
std::filesystem::path beneath_overlay(const std::filesystem::path& file);

}  // namespace patlab::record
