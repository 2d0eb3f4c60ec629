#include "cli/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ctime>

#include "base/error.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;

std::string date_and_time() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  return text.data();
}

// A folder stays empty for as long as the set-up takes, so being empty does not make it free.
Fd claim(const fs::path& folder) {
  Fd fd = Fd::open(folder, O_RDONLY | O_DIRECTORY);
  // Some network file systems lock no folders.
  if (flock(fd.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail("{}: another patlab is writing to this folder; name another", folder.string());
  return fd;
}

}  // namespace

OutputFolder::OutputFolder(const std::string& wanted, std::string_view stem) {
  if (wanted.empty()) {
    const std::string name = fmt::format("runs/{}-{}", stem, date_and_time());
    path_ = name;
    for (int copy = 2; !make_folder(path_); ++copy) path_ = fmt::format("{}-{}", name, copy);
    made_ = true;
    in_use_ = claim(path_);
    return;
  }
  path_ = fs::path(wanted).lexically_normal();
  if (!path_.has_filename()) path_ = path_.parent_path();
  made_ = make_folder(path_);
  in_use_ = claim(path_);
  if (!fs::is_empty(path_)) fail("{}: this folder is not empty; name another, or remove it", wanted);
  if (fs::is_symlink(path_) || path_.filename() == ".") path_ = fs::canonical(path_);
}

OutputFolder::~OutputFolder() {
  if (made_) rmdir(path_.c_str());
}

bool make_folder(const fs::path& folder) {
  std::error_code error;
  const bool made = fs::create_directories(folder, error);
  if (error) fail("{}: cannot make this folder: {}", folder.string(), error.message());
  return made;
}

}  // namespace patlab::cli
