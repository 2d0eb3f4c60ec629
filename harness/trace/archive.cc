#include "trace/archive.h"

#include <fcntl.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/fd.h"
#include "trace/bounds.h"
#include "trace/libarchive.h"
#include "trace/naming.h"

namespace patlab::trace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlockSize = std::size_t{256} << 10;
constexpr std::size_t kReadSize = 4096;  // A read that meets a cut gives nothing.

struct Cut : Error {
  Cut(const std::string& message, fs::path last_file) : Error(message), last_file(std::move(last_file)) {}
  fs::path last_file;
};

class Unpacker {
 public:
  Unpacker(const fs::path& file, fs::path into)
      : file_(file),
        into_(std::move(into)),
        room_(kFreeExpansionBytes + kMostExpansion * fs::file_size(file)) {
    // Not all that libarchive has: some of its filters start other programs.
    for (const int filter : {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_LZ4,
                             ARCHIVE_FILTER_ZSTD}) {
      lib_.archive_read_support_filter_by_code(reader_.get(), filter);
    }
    for (const int format : {ARCHIVE_FORMAT_TAR, ARCHIVE_FORMAT_ZIP, ARCHIVE_FORMAT_7ZIP}) {
      lib_.archive_read_support_format_by_code(reader_.get(), format);
    }
    lib_.archive_read_support_format_raw(reader_.get());
  }

  void unpack(const Fd& fd) {
    check(lib_.archive_read_open_fd(reader_.get(), fd.get(), kBlockSize) >= ARCHIVE_WARN);
    archive_entry* entry = nullptr;
    for (std::size_t entries = 1;; ++entries) {
      const int status = lib_.archive_read_next_header(reader_.get(), &entry);
      if (status == ARCHIVE_EOF) return;
      check(status == ARCHIVE_OK || status == ARCHIVE_WARN);
      if (entries > kMostArchiveEntries) fail("more than the limit of {} entries", kMostArchiveEntries);
      const bool is_lone_file = lib_.archive_format(reader_.get()) == ARCHIVE_FORMAT_RAW;
      const fs::path target =
          is_lone_file ? into_ / file_.stem() : inside(lib_.archive_entry_pathname(entry));
      const char* link = lib_.archive_entry_hardlink(entry);
      if (link == nullptr && lib_.archive_entry_filetype(entry) != AE_IFREG) continue;
      check_room(lib_.archive_entry_size(entry));
      fs::create_directories(target.parent_path());
      link != nullptr ? fs::create_hard_link(inside(link), target) : write(target);
    }
  }

 private:
  void check(bool succeeded) const {
    if (succeeded) return;
    const char* given = lib_.archive_error_string(reader_.get());
    const std::string_view cause = given != nullptr ? given : "no cause given";
    if (cause.find("ncrypt") != std::string_view::npos || cause.find("assphrase") != std::string_view::npos)
      fail("the archive is encrypted; unpack it yourself and name the folder");
    throw Cut(fmt::format("{}: the archive is cut short or damaged: {}", file_.string(), cause), last_file_);
  }

  void check_room(std::uint64_t bytes) const {
    if (bytes > room_)
      fail("unpacks to more than the limit of {} MiB plus {} times its size", kFreeExpansionBytes >> 20,
           kMostExpansion);
  }

  // No symbolic link is ever made, so a path without ".." stays inside.
  fs::path inside(const char* name) const {
    check(name != nullptr);
    const fs::path path = fs::path(name).relative_path();
    if (std::count(path.begin(), path.end(), "..") > 0) fail("the entry '{}' leads out of the archive", name);
    if (std::distance(path.begin(), path.end()) > kMostNesting)
      fail("folders are nested more than {} deep", kMostNesting);
    return into_ / path;
  }

  void write(const fs::path& target) {
    const Fd out = Fd::open(target, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    last_file_ = target;
    la_ssize_t size = 0;
    do {
      std::size_t filled = 0;
      while (filled + kReadSize <= block_.size() &&
             (size = lib_.archive_read_data(reader_.get(), block_.data() + filled, kReadSize)) > 0) {
        filled += size;
      }
      check_room(filled);
      room_ -= filled;
      write_all(out.get(), {block_.data(), filled}, target.native());
    } while (size > 0);
    check(size == 0);
  }

  const LibArchive& lib_ = libarchive();
  std::unique_ptr<archive, int (*)(archive*)> reader_{lib_.archive_read_new(), lib_.archive_read_free};
  fs::path file_;
  fs::path into_;
  fs::path last_file_;
  std::uint64_t room_;
  std::vector<char> block_ = std::vector<char>(kBlockSize);
};

}  // namespace

bool is_archive(std::string_view head) {
  constexpr std::string_view kMagics[] = {
      "\x1f\x8b",         "BZh",        "\3757zXZ",  "\x04\x22\x4d\x18", "\x28\xb5\x2f\xfd",
      "\x50\x2a\x4d\x18", "PK\x03\x04", "7z\xbc\xaf"};
  constexpr std::size_t kTarMagicAt = 257;
  return std::ranges::any_of(kMagics, [&](std::string_view magic) { return head.starts_with(magic); }) ||
         head.substr(std::min(kTarMagicAt, head.size())).starts_with("ustar");
}

void unpack_archive(const fs::path& archive, const fs::path& into) {
  if (const std::optional<ArchiveCut> cut = salvage_archive(archive, into)) fail("{}", cut->message);
}

std::optional<ArchiveCut> salvage_archive(const fs::path& archive, const fs::path& into) {
  const Fd fd = Fd::open(archive, O_RDONLY);
  return naming(archive, [&]() -> std::optional<ArchiveCut> {
    try {
      Unpacker(archive, into).unpack(fd);
      return std::nullopt;
    } catch (const Cut& cut) {
      return ArchiveCut{cut.what(), cut.last_file};
    } catch (const fs::filesystem_error& error) {
      fail("cannot unpack '{}': {}", error.path1().filename().string(), error.code().message());
    }
  });
}

}  // namespace patlab::trace
