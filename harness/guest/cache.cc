#include "guest/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <xxhash.h>

#include <cstdlib>

#include "base/stream.h"
#include "guest/inventory.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

constexpr Nanos kLongestStep = 3600 * kSecond;

bool try_lock(const Fd& fd) { return flock(fd.get(), LOCK_EX | LOCK_NB) == 0; }

}  // namespace

fs::path default_cache_dir() {
  for (const auto& [variable, below] :
       {std::pair{"PATLAB_CACHE", ""}, {"XDG_CACHE_HOME", "/patlab"}, {"HOME", "/.cache/patlab"}}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0')
      return std::string(value) + below;
  }
  fail("no folder for the cache: set HOME or PATLAB_CACHE");
}

Cache::Cache(const fs::path& root, Progress progress)
    : root_(fs::absolute(root)), progress_(std::move(progress)) {}

fs::path Cache::folder_of(const Step& step) const {
  return root_ / fmt::format("{}-{:016x}", step.name, XXH3_64bits(step.inputs.data(), step.inputs.size()));
}

fs::path Cache::inventory_of(const fs::path& folder) const {
  return root_ / "inventories" / folder.filename();
}

fs::path Cache::get(const Step& step, const std::function<void(const fs::path&)>& make) {
  fs::path folder = folder_of(step);
  const fs::path inventory = inventory_of(folder);
  if (fs::exists(folder) && fs::exists(inventory) && !find_damage(folder, inventory)) return folder;
  const Fd held = lock(step.name, "waiting for another patlab, which is " + step.activity);
  const fs::path partial = root_ / (step.name + ".partial");
  fs::remove_all(partial);
  if (fs::exists(folder)) {
    // One that was copied from another cache may have come without.
    if (!fs::exists(inventory)) write_inventory(folder, inventory);
    const auto damage = find_damage(folder, inventory);
    if (!damage) return folder;
    report(fmt::format("{} is damaged ({}), so it is made again", folder.string(), *damage));
    fs::rename(folder, partial);
    fs::remove_all(partial);
  }
  report(step.activity);
  fs::create_directory(partial);
  try {
    make(partial);
    write_inventory(partial, inventory);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    throw;
  }
  fs::rename(partial, folder);
  return folder;
}

Fd Cache::lock(const std::string& name, const std::string& while_waiting) {
  fs::create_directories(root_ / "locks");
  Fd fd = Fd::open(root_ / "locks" / name, O_RDWR | O_CREAT);
  if (!while_waiting.empty() && !try_lock(fd)) report(while_waiting);
  for (const Deadline deadline(kLongestStep); !try_lock(fd); pause_for(50 * kMillisecond)) {
    if (deadline.left() == 0)
      deadline.expire(fmt::format("{}: another patlab did not finish '{}'", root_.string(), name));
  }
  return fd;
}

void Cache::report(std::string_view activity) {
  const std::scoped_lock one_at_a_time(reporting_);
  if (progress_) progress_(activity);
}

Workspace::Workspace(Cache& cache) {
  const Fd held = cache.lock("workspaces");
  const fs::path parent = cache.root() / "workspaces";
  fs::create_directories(parent);
  for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
    const Fd folder(open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
    std::error_code ignored;
    if (folder && try_lock(folder)) fs::remove_all(entry.path(), ignored);
  }
  in_use_ = Fd::open(folder_.emplace(parent).path(), O_RDONLY);
  try_lock(in_use_);
}

}  // namespace patlab::guest
