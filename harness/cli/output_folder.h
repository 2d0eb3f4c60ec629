#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/fd.h"

namespace patlab::cli {

// A folder for results: the one that the user asked for, which must be new or empty, or else a new
// runs/STEM-DATE-TIME. It is removed again if it stays empty and was made here. No other patlab gets it
// meanwhile.
class OutputFolder {
 public:
  OutputFolder(const std::string& wanted, std::string_view stem);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  Fd in_use_;
  bool made_ = false;
};

// With the folders above it. False if it is there already.
bool make_folder(const std::filesystem::path& folder);

}  // namespace patlab::cli
