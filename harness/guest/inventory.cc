#include "guest/inventory.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

// After the entries, each "SIZE NAME" and a NUL.
constexpr const char* kEnd = "end\n";

std::optional<std::int64_t> size_of(const Fd& folder, const std::string& name) {
  struct stat status{};
  if (fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return status.st_size;
}

}  // namespace

void write_inventory(const fs::path& folder, const fs::path& inventory) {
  const Fd base = Fd::open(folder, O_PATH);
  std::string text;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink() && entry.is_directory()) continue;
    const std::string name = entry.path().lexically_relative(folder);
    if (const auto size = size_of(base, name)) text += fmt::format("{} {}{}", *size, name, '\0');
  }
  fs::create_directories(inventory.parent_path());
  write_file(inventory, text + kEnd);
}

std::optional<std::string> find_damage(const fs::path& folder, const fs::path& inventory) {
  const Fd base(open(folder.c_str(), O_PATH | O_CLOEXEC));
  const std::string text = read_file(inventory);
  absl::string_view entries = text;
  if (!absl::ConsumeSuffix(&entries, kEnd)) return "its inventory is cut short";
  for (const auto entry : absl::StrSplit(entries, absl::ByChar('\0'), absl::SkipEmpty())) {
    const std::pair<std::string, std::string> words = absl::StrSplit(entry, absl::MaxSplits(' ', 1));
    const std::string& name = words.second;
    std::int64_t listed = 0;
    if (!absl::SimpleAtoi(words.first, &listed)) return "its inventory is garbled";
    const auto size = size_of(base, name);
    if (!size) return name + " is missing";
    if (*size != listed) return fmt::format("{} has {} bytes, not {}", name, *size, listed);
  }
  return std::nullopt;
}

}  // namespace patlab::guest
