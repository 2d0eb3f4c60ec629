#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/late_library.h"

namespace patlab::trace {

struct LibArchive : LateLibrary {
  LibArchive() : LateLibrary("libarchive.so.13") {}

  PATLAB_LATE(archive_entry_filetype);
  PATLAB_LATE(archive_entry_free);
  PATLAB_LATE(archive_entry_hardlink);
  PATLAB_LATE(archive_entry_new);
  PATLAB_LATE(archive_entry_pathname);
  PATLAB_LATE(archive_entry_set_mode);
  PATLAB_LATE(archive_entry_set_nlink);
  PATLAB_LATE(archive_entry_set_pathname);
  PATLAB_LATE(archive_entry_set_size);
  PATLAB_LATE(archive_entry_size);
  PATLAB_LATE(archive_error_string);
  PATLAB_LATE(archive_format);
  PATLAB_LATE(archive_read_data);
  PATLAB_LATE(archive_read_free);
  PATLAB_LATE(archive_read_new);
  PATLAB_LATE(archive_read_next_header);
  PATLAB_LATE(archive_read_open_fd);
  PATLAB_LATE(archive_read_support_filter_by_code);
  PATLAB_LATE(archive_read_support_format_by_code);
  PATLAB_LATE(archive_read_support_format_raw);
  PATLAB_LATE(archive_write_add_filter_gzip);
  PATLAB_LATE(archive_write_close);
  PATLAB_LATE(archive_write_data);
  PATLAB_LATE(archive_write_free);
  PATLAB_LATE(archive_write_header);
  PATLAB_LATE(archive_write_new);
  PATLAB_LATE(archive_write_open_filename);
  PATLAB_LATE(archive_write_set_format_cpio_newc);
  PATLAB_LATE(archive_write_set_format_raw);
  PATLAB_LATE(archive_write_set_format_zip);
  PATLAB_LATE(archive_write_set_options);
};

inline const LibArchive& libarchive() {
  static const LibArchive loaded;
  return loaded;
}

}  // namespace patlab::trace
