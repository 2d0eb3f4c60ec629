#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/fd.h"
#include "base/janitor.h"

namespace patlab {
namespace fs = std::filesystem;

std::string read_file(const fs::path& file, std::size_t limit) {
  const Fd fd = Fd::open(file, O_RDONLY);
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (const auto size = checked(::read(fd.get(), block.data(), block.size()), file.native())) {
    bytes.append(block.data(), size);
    if (bytes.size() > limit) fail("{}: larger than the limit of {} bytes", file.string(), limit);
  }
  return bytes;
}

void write_file(const fs::path& file, std::string_view bytes) {
  const fs::path partial = fmt::format("{}.{}.partial", file.string(), gettid());
  try {
    const Fd fd(
        checked(::open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), file.native()));
    write_all(fd.get(), bytes, file.native());
    checked(::rename(partial.c_str(), file.c_str()), file.native());
  } catch (const Error&) {
    ::unlink(partial.c_str());
    throw;
  }
}

void write_kernel_file(const fs::path& file, std::string_view text) {
  write_all(Fd::open(file, O_WRONLY).get(), text, file.native());
}

fs::path resource_dir() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "patlab";
}

ScratchDir::ScratchDir(const fs::path& parent) {
  std::string name = parent / ".patlab-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail_errno("{}: cannot make a scratch folder", parent.string());
  path_ = name;
  tell_janitor(path_);
}

ScratchDir::~ScratchDir() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

void ScratchDir::rename_to(const fs::path& target) {
  // mkdtemp made it private; a kept folder is as open as the one around it.
  fs::permissions(path_, fs::status(path_.parent_path()).permissions() & fs::perms{0775});
  checked(::rename(path_.c_str(), target.c_str()), target.native());
  path_.clear();
}

}  // namespace patlab
