#include "trace/pack.h"

#include <memory>
#include <set>

#include "base/mapped_file.h"
#include "trace/libarchive.h"

namespace patlab::trace {
namespace {

namespace fs = std::filesystem;

class Packer {
 public:
  enum Format { kZip, kGzip, kCpio };

  Packer(Format format, fs::path target) : target_(std::move(target)) {
    switch (format) {
      case kZip:
        check(lib_.archive_write_set_format_zip(out_.get()));
        check(lib_.archive_write_set_options(out_.get(), "compression-level=1"));
        break;
      case kGzip:
        check(lib_.archive_write_set_format_raw(out_.get()));
        check(lib_.archive_write_add_filter_gzip(out_.get()));
        check(lib_.archive_write_set_options(out_.get(), "compression-level=1,!timestamp"));
        break;
      case kCpio: check(lib_.archive_write_set_format_cpio_newc(out_.get())); break;
    }
    check(lib_.archive_write_open_filename(out_.get(), target_.c_str()));
  }

  void add(const fs::path& name, std::string_view bytes, mode_t mode = 0644) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(lib_.archive_entry_new(),
                                                                         lib_.archive_entry_free);
    lib_.archive_entry_set_pathname(entry.get(), name.c_str());
    lib_.archive_entry_set_mode(entry.get(), AE_IFREG | mode);
    lib_.archive_entry_set_nlink(entry.get(), 1);
    lib_.archive_entry_set_size(entry.get(), std::ssize(bytes));
    check(lib_.archive_write_header(out_.get(), entry.get()));
    check(lib_.archive_write_data(out_.get(), bytes.data(), bytes.size()));
  }

  void finish() { check(lib_.archive_write_close(out_.get())); }

 private:
  void check(la_ssize_t result) const {
    if (result >= 0) return;
    const char* cause = lib_.archive_error_string(out_.get());
    fail("{}: {}", target_.string(), cause != nullptr ? cause : "cannot be written");
  }

  const LibArchive& lib_ = libarchive();
  std::unique_ptr<archive, int (*)(archive*)> out_{lib_.archive_write_new(), lib_.archive_write_free};
  fs::path target_;
};

}  // namespace

void write_zip(const fs::path& folder, const fs::path& archive) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.insert(entry.path());
  }
  Packer zip(Packer::kZip, archive);
  for (const fs::path& file : files)
    zip.add(file.lexically_relative(folder.parent_path()), MappedFile(file).bytes());
  zip.finish();
}

void write_gzip(const fs::path& file, const fs::path& archive) {
  Packer gzip(Packer::kGzip, archive);
  gzip.add(file.filename(), MappedFile(file).bytes());
  gzip.finish();
}

void write_cpio(const std::map<std::string, std::string>& programs, const fs::path& archive) {
  Packer cpio(Packer::kCpio, archive);
  for (const auto& [name, bytes] : programs) cpio.add(name, bytes, 0755);
  cpio.finish();
}

}  // namespace patlab::trace
