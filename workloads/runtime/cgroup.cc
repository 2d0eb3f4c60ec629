#include "runtime/cgroup.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "base/files.h"
#include "runtime/inducer.h"

namespace patlab::workloads {
namespace {

bool lists(const std::filesystem::path& file, const std::string& word) {
  std::istringstream words(read_file(file));
  return std::count(std::istream_iterator<std::string>(words), {}, word) > 0;
}

}  // namespace

Cgroup::Cgroup(Stage& stage, const std::string& controller) {
  const std::filesystem::path root = "/sys/fs/cgroup", enabled = root / "cgroup.subtree_control";
  if (!exists(root / "cgroup.controllers")) throw Skip{"cgroup v2 is not mounted on /sys/fs/cgroup"};
  if (!lists(root / "cgroup.controllers", controller))
    throw Skip{fmt::format("cgroup v2 has no {} controller", controller)};
  // Left on, the cpu controller would change how every later case is scheduled.
  if (!lists(enabled, controller)) {
    stage.undo_by_writing(enabled, "-" + controller);
    write_kernel_file(enabled, "+" + controller);
  }
  folder_ = root / fmt::format("group-{}-{}", controller, getpid());
  create_directory(folder_);
  stage.undo_by_running({"rmdir", folder_});
}

Cgroup Cgroup::with_memory_limit(Stage& stage, std::size_t bytes) {
  Cgroup group(stage, "memory");
  group.set("memory.max", std::to_string(bytes));
  if (exists(group.folder_ / "memory.swap.max")) group.set("memory.swap.max", "0");
  return group;
}

void Cgroup::set(std::string_view file, const std::string& value) const {
  write_kernel_file(folder_ / file, value);
}

void Cgroup::add(const Actor& actor) const { set("cgroup.procs", std::to_string(actor.pid())); }

std::int64_t Cgroup::counter(std::string_view file, std::string_view key) const {
  return read_counter(folder_ / file, key);
}

}  // namespace patlab::workloads
