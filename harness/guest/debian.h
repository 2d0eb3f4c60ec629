#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "guest/cache.h"

namespace patlab::guest {

// The release that the guest is made of. Its kernel and its LTTng fit each other.
inline constexpr const char* kSuite = "bookworm";
inline constexpr const char* kKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg";

// Debian's archive, through an apt state in the cache: it needs no root and leaves the machine's own alone.
class Archive {
 public:
  // Fetches the package lists. One Archive at a time works on a cache.
  explicit Archive(Cache& cache);

  // Downloads packages and all that they depend on.
  void download_with_dependencies(const std::vector<std::string>& packages,
                                  const std::filesystem::path& folder, bool from_backports = false) const;
  void download(const std::vector<std::string>& packages, const std::filesystem::path& folder) const;

  // The package whose name starts with `prefix` among those that `package` depends on.
  std::string dependency(const std::string& package, std::string_view prefix) const;

 private:
  std::string apt(const char* program, std::vector<std::string> arguments,
                  const std::filesystem::path& directory = {}) const;

  Fd lock_;
  std::filesystem::path state_;
};

// A sources list for the guest's release, from lines of "LABEL URI" that describe the machine's own sources.
std::string sources_list(std::string_view own_sources);

// The package files in a folder, sorted.
std::vector<std::filesystem::path> packages_in(const std::filesystem::path& folder);

// Their names, which carry their versions.
std::string names_of(const std::vector<std::filesystem::path>& packages);

// In something unpacked, the entry whose name has a version between these two.
std::filesystem::path find_entry(const std::filesystem::path& folder, std::string_view prefix,
                                 std::string_view suffix = {});

// Unpacks packages with /usr merged, and runs none of their scripts.
void unpack(const std::vector<std::filesystem::path>& packages, const std::filesystem::path& root);

// Whether programs built on this machine can use the guest's libraries.
bool host_runs_guest_suite();

}  // namespace patlab::guest
