#include "guest/layer.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <set>

#include "base/files.h"
#include "base/process.h"
#include "guest/debian.h"
#include "guest/image.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

constexpr int kDiskMegabytes = 16384;  // Sparse.

bool present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

std::string first_bytes(const fs::path& file) {
  std::array<char, 256> bytes{};
  const auto size = checked(read(Fd::open(file, O_RDONLY).get(), bytes.data(), bytes.size()), file.native());
  return {bytes.data(), static_cast<std::size_t>(size)};
}

// From lines like "\tlibc.so.6 => /lib/libc.so.6 (0x00007f...)". A static program has none.
std::vector<fs::path> libraries_of(const fs::path& file) {
  std::vector<fs::path> libraries;
  for (const auto line : absl::StrSplit(run_process({{"ldd", file}}, 60 * kSecond).out, '\n')) {
    const auto begin = line.find('/');
    const auto end = line.rfind(" (0x");
    if (begin < end && end != absl::string_view::npos)
      libraries.emplace_back(std::string(line.substr(begin, end - begin)));
  }
  return libraries;
}

}  // namespace

bool can_carry(const fs::path& path) {
  const fs::path real = fs::weakly_canonical(fs::absolute(path)).relative_path();
  return !real.empty() && !std::set<fs::path>{"dev", "proc", "run", "sys"}.contains(*real.begin());
}

Layer::Layer(const fs::path& folder, fs::path system)
    : tree_(folder / "layer/upper"), system_(std::move(system)), same_suite_(host_runs_guest_suite()) {
  fs::create_directories(tree_);
  fs::create_directories(folder / "layer/work");
}

bool Layer::system_has(const fs::path& path) const { return present(system_ / path.relative_path()); }

fs::path Layer::place_for(const fs::path& guest_path) const {
  fs::path place = tree_ / guest_path.relative_path();
  fs::create_directories(place.parent_path());
  return place;
}

void Layer::install(const fs::path& file, const fs::path& guest_path) {
  const fs::path place = place_for(guest_path);
  if (present(place)) return;
  fs::copy_file(file, place);
  carry_needs_of(file);
}

void Layer::add_script(const fs::path& guest_path, std::string_view text) {
  const fs::path place = place_for(guest_path);
  write_file(place, text);
  fs::permissions(place, fs::perms{0755});
}

void Layer::add_folder(const fs::path& guest_path) { fs::create_directories(place_for(guest_path)); }

// Returns the path without links.
fs::path Layer::carry_links_to(const fs::path& path) {
  fs::path reached;
  for (const fs::path& part : path) {
    fs::path next = (reached / part).lexically_normal();
    if (fs::is_symlink(next)) {
      const fs::path target = fs::canonical(next);
      // The image has /lib and its like already.
      const bool shared = fs::is_directory(target) && system_has(next);
      if (!shared && !present(place_for(next))) fs::create_symlink(target, place_for(next));
      next = target;
    }
    reached = next;
  }
  return reached;
}

void Layer::carry(const fs::path& path) {
  if (!fs::exists(path)) fail("{}: no such file", path.string());
  const fs::path real = carry_links_to(fs::absolute(path));
  if (!can_carry(real))
    fail("{}: cannot be carried, since the guest has its own /dev, /proc, /run and /sys", path.string());
  if (fs::is_regular_file(real)) return install(real, real);
  if (!fs::is_directory(real)) fail("{}: neither a file nor a folder", path.string());
  if (fs::canonical(tree_).native().starts_with((real / "").native()))
    fail("{}: holds patlab's cache", path.string());
  fs::create_directories(place_for(real));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(real)) {
    const fs::path place = place_for(entry.path());
    if (entry.is_symlink()) {
      if (!present(place)) fs::copy_symlink(entry.path(), place);
    } else if (entry.is_directory()) {
      fs::create_directories(place);
    } else if (entry.is_regular_file()) {
      install(entry.path(), entry.path());
    }
  }
}

void Layer::carry_if_needed(const fs::path& dependency) {
  // Another release's programs need that release's libraries, even where the names are the same.
  if (fs::exists(dependency) && !(same_suite_ && system_has(dependency))) carry(dependency);
}

void Layer::carry_needs_of(const fs::path& file) {
  const std::string head = first_bytes(file);
  if (head.starts_with("\177ELF") && file.extension() != ".ko" && file.extension() != ".o") {
    for (const fs::path& library : libraries_of(file)) carry_if_needed(library);
  } else if (head.starts_with("#!")) {
    const std::vector<std::string> words =
        absl::StrSplit(head.substr(2, head.find('\n') - 2), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty()) return;
    const bool through_env = words.size() > 1 && words[0].ends_with("/env");
    if (const auto interpreter = find_program(words[through_env ? 1 : 0])) carry_if_needed(*interpreter);
  }
}

fs::path Layer::make_disk() const {
  fs::path disk = tree_.parent_path().replace_extension("disk");
  fs::remove(disk);
  guest::make_disk(tree_.parent_path(), disk, kDiskMegabytes);
  return disk;
}

}  // namespace patlab::guest
