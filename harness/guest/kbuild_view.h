#pragma once

#include <filesystem>
#include <optional>

#include "base/files.h"

namespace patlab::guest {

// A kernel's build folder and a module's sources, under names that kbuild takes: it refuses a space or a
// colon. Folders that have neither are used where they are.
class KbuildView {
 public:
  KbuildView(const std::filesystem::path& headers, const std::filesystem::path& sources);

  const std::filesystem::path& headers() const { return headers_; }
  // May be a copy, which goes with this object.
  const std::filesystem::path& sources() const { return sources_; }

 private:
  std::filesystem::path place_for(const char* name);

  std::optional<ScratchDir> scratch_;
  std::filesystem::path headers_;
  std::filesystem::path sources_;
};

}  // namespace patlab::guest
