#include "trace/pack.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <set>

#include "base/late_library.h"
#include "base/mapped_file.h"

namespace patlab::trace {
namespace {

namespace fs = std::filesystem;

struct LibArchiveWriter : LateLibrary {
  LibArchiveWriter() : LateLibrary("libarchive.so.13") {}

  PATLAB_LATE(archive_write_new);
  PATLAB_LATE(archive_write_free);
  PATLAB_LATE(archive_write_set_format_zip);
  PATLAB_LATE(archive_write_set_format_raw);
  PATLAB_LATE(archive_write_add_filter_gzip);
  PATLAB_LATE(archive_write_set_options);
  PATLAB_LATE(archive_write_open_filename);
  PATLAB_LATE(archive_write_header);
  PATLAB_LATE(archive_write_data);
  PATLAB_LATE(archive_write_close);
  PATLAB_LATE(archive_error_string);
  PATLAB_LATE(archive_entry_new);
  PATLAB_LATE(archive_entry_free);
  PATLAB_LATE(archive_entry_set_pathname);
  PATLAB_LATE(archive_entry_set_mode);
  PATLAB_LATE(archive_entry_set_size);
};

void pack(const std::set<fs::path>& files, const fs::path& base, bool as_zip, const fs::path& target) {
  static const LibArchiveWriter lib;
  const std::unique_ptr<archive, int (*)(archive*)> owner(lib.archive_write_new(), lib.archive_write_free);
  archive* out = owner.get();
  const auto check = [&](auto result) {
    if (result >= 0) return;
    const char* cause = lib.archive_error_string(out);
    fail("{}: {}", target.string(), cause != nullptr ? cause : "cannot be written");
  };
  check(as_zip ? lib.archive_write_set_format_zip(out) : lib.archive_write_set_format_raw(out));
  if (!as_zip) check(lib.archive_write_add_filter_gzip(out));
  check(
      lib.archive_write_set_options(out, as_zip ? "compression-level=1" : "compression-level=1,!timestamp"));
  check(lib.archive_write_open_filename(out, target.c_str()));
  for (const fs::path& file : files) {
    const MappedFile mapped(file);
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(lib.archive_entry_new(),
                                                                         lib.archive_entry_free);
    lib.archive_entry_set_pathname(entry.get(), file.lexically_relative(base).c_str());
    lib.archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    lib.archive_entry_set_size(entry.get(), std::ssize(mapped.bytes()));
    check(lib.archive_write_header(out, entry.get()));
    check(lib.archive_write_data(out, mapped.bytes().data(), mapped.bytes().size()));
  }
  check(lib.archive_write_close(out));
}

}  // namespace

void write_zip(const fs::path& folder, const fs::path& archive) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.insert(entry.path());
  }
  pack(files, folder.parent_path(), true, archive);
}

void write_gzip(const fs::path& file, const fs::path& archive) {
  pack({file}, file.parent_path(), false, archive);
}

}  // namespace patlab::trace
