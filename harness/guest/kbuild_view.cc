#include "guest/kbuild_view.h"

#include <utility>

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

bool suits_kbuild(const fs::path& folder) {
  return fs::canonical(folder).native().find_first_of(" :") == std::string::npos;
}

// kbuild resolves a link to the folder itself, but not the links in it.
void link_entries(const fs::path& folder, const fs::path& view) {
  fs::create_directory(view);
  for (const fs::path& entry : fs::directory_iterator(folder))
    fs::create_symlink(entry, view / entry.filename());
}

}  // namespace

KbuildView::KbuildView(const fs::path& headers, const fs::path& sources)
    : headers_(fs::canonical(headers)), sources_(fs::canonical(sources)) {
  if (!suits_kbuild(headers_)) {
    const fs::path real = std::exchange(headers_, place_for("headers"));
    link_entries(real, headers_);
    if (fs::exists(real / "source")) {
      fs::remove(headers_ / "source");
      link_entries(real / "source", headers_ / "source");
    }
  }
  if (!suits_kbuild(sources_)) {
    sources_ = place_for("sources");
    fs::copy(sources, sources_, fs::copy_options::recursive);
  }
}

fs::path KbuildView::place_for(const char* name) {
  if (!scratch_)
    scratch_.emplace(suits_kbuild(fs::temp_directory_path()) ? fs::temp_directory_path() : "/tmp");
  return fs::canonical(scratch_->path()) / name;
}

}  // namespace patlab::guest
