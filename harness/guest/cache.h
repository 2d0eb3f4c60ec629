#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "base/files.h"
#include "guest/machine.h"

namespace patlab::guest {

// For a program that helps to make a step.
inline constexpr Nanos kToolTime = 600 * kSecond;

// $PATLAB_CACHE, else $XDG_CACHE_HOME/patlab, else ~/.cache/patlab.
std::filesystem::path default_cache_dir();

// Folders that are slow to make, shared by every patlab of one user.
class Cache {
 public:
  struct Step {
    std::string name;
    std::string inputs;    // Everything that the result depends on.
    std::string activity;  // "building LTTng's modules"
  };

  Cache(const std::filesystem::path& root, Progress progress);

  const std::filesystem::path& root() const { return root_; }

  // Where the step's result is or will be.
  std::filesystem::path folder_of(const Step& step) const;

  // Runs `make` on an empty folder unless the result exists. A result appears whole or not at all, and is
  // made again if one of its files has gone or changed its size.
  std::filesystem::path get(const Step& step, const std::function<void(const std::filesystem::path&)>& make);

  // Waits for other holders, in this process too. Held until the descriptor closes.
  Fd lock(const std::string& name, const std::string& while_waiting = {});

  std::atomic<bool> has_fresh_package_lists = false;  // Fetched since this object was made.

 private:
  std::filesystem::path inventory_of(const std::filesystem::path& folder) const;
  void report(std::string_view activity);

  std::filesystem::path root_;
  Progress progress_;
  std::mutex reporting_;
};

// A scratch folder in the cache. Those of patlabs that were killed are removed when the next is made.
class Workspace {
 public:
  explicit Workspace(Cache& cache);

  const std::filesystem::path& path() const { return folder_->path(); }

 private:
  Fd in_use_;
  std::optional<ScratchDir> folder_;
};

}  // namespace patlab::guest
