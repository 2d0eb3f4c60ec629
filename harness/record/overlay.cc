#include "record/overlay.h"

#include <absl/strings/str_split.h>
#include <mntent.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace patlab::record {
namespace fs = std::filesystem;

fs::path beneath_overlay(const fs::path& file) {
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "re"), endmntent);
  std::vector<fs::path> candidates;
  // Of the mounts above the file, the last listed is the one that holds it.
  while (const mntent* mount = table ? getmntent(table.get()) : nullptr) {
    const fs::path inside = file.lexically_relative(mount->mnt_dir);
    if (inside.empty() || *inside.begin() == "..") continue;
    candidates.clear();
    for (const char* option : {"upperdir", "lowerdir"}) {
      const char* found = hasmntopt(mount, option);
      if (found == nullptr) continue;
      found += std::strlen(option) + 1;
      for (const auto layer : absl::StrSplit(std::string(found, std::strcspn(found, ",")), ':'))
        candidates.push_back(fs::path(std::string(layer)) / inside);
    }
  }
  for (const fs::path& candidate : candidates) {
    if (std::error_code ignored; fs::is_regular_file(candidate, ignored)) return candidate;
  }
  return file;
}

}  // namespace patlab::record
