#include "guest/debian.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>

#include <algorithm>

#include "base/process.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

constexpr Nanos kDownloadTime = 3600 * kSecond;
constexpr Nanos kUnpackTime = 300 * kSecond;

}  // namespace

std::string sources_list(std::string_view own_sources) {
  std::map<std::string, std::string> mirrors;
  for (const auto line : absl::StrSplit(std::string(own_sources), '\n')) {
    const std::vector<std::string> words = absl::StrSplit(line, ' ');
    if (words.size() == 2) mirrors.try_emplace(words[0], words[1]);
  }
  mirrors.try_emplace("Debian", "http://deb.debian.org/debian");
  mirrors.try_emplace("Debian-Security", "http://deb.debian.org/debian-security");
  std::string list;
  for (const auto& [label, pocket] : {std::pair{"Debian", ""},
                                      {"Debian", "-updates"},
                                      {"Debian", "-backports"},
                                      {"Debian-Security", "-security"}}) {
    list +=
        fmt::format("deb [arch=amd64 signed-by={}] {} {}{} main\n", kKeyring, mirrors[label], kSuite, pocket);
  }
  return list;
}

Archive::Archive(Cache& cache) : lock_(cache.lock("apt")), state_(cache.root() / "apt") {
  if (!find_program("apt-get") || !fs::exists(kKeyring)) {
    fail("the guest is made of Debian packages, which needs apt and debian-archive-keyring");
  }
  for (const char* folder : {"lists/partial", "archives/partial", "empty"})
    fs::create_directories(state_ / folder);
  write_file(state_ / "status", "");
  write_file(state_ / "sources.list",
             sources_list(run_checked({{"apt-get", "indextargets", "--format", "$(LABEL) $(REPO_URI)"}},
                                      kUnpackTime)));
  // Read after the machine's settings, so that its proxy holds but its hooks and preferences do not.
  write_file(state_ / "apt.conf", fmt::format(R"(#clear APT::Update;
#clear APT::Architectures;
#clear APT::Default-Release;
#clear DPkg;
APT::Architecture "amd64";
APT::Install-Recommends "false";
APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::Retries "3";
Debug::NoLocking "true";
Dir::State "{0}";
Dir::State::status "{0}/status";
Dir::Cache "{0}";
Dir::Cache::archives "archives";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Etc::sourcelist "{0}/sources.list";
Dir::Etc::sourceparts "{0}/empty";
Dir::Etc::preferences "{0}/status";
Dir::Etc::preferencesparts "{0}/empty";
)",
                                              state_.string()));
  // The parts of a guest are downloaded one after another, from the same lists.
  if (!cache.has_fresh_package_lists) apt("apt-get", {"update", "--error-on=any"});
  cache.has_fresh_package_lists = true;
}

std::string Archive::apt(const char* program, std::vector<std::string> arguments,
                         const fs::path& directory) const {
  arguments.insert(arguments.begin(), {program, "-qq", "--config-file", state_ / "apt.conf"});
  return run_checked({.argv = arguments, .environment = {{"LC_ALL", "C"}}, .directory = directory},
                     kDownloadTime);
}

void Archive::download_with_dependencies(const std::vector<std::string>& packages, const fs::path& folder,
                                         bool from_backports) const {
  std::vector<std::string> arguments = {"install", "--download-only"};
  if (from_backports) arguments.push_back(fmt::format("--target-release={}-backports", kSuite));
  arguments.insert(arguments.end(), packages.begin(), packages.end());
  // apt keeps what an interrupted download got, so the pool may also hold files that are not wanted now.
  apt("apt-get", arguments);
  fs::create_directories(folder / "partial");
  arguments.insert(arguments.end(), {"--print-uris", "--option=Dir::Cache::archives=" + folder.string()});
  for (const auto line : absl::StrSplit(apt("apt-get", arguments), '\n', absl::SkipEmpty())) {
    const std::vector<std::string> words = absl::StrSplit(line, ' ');  // 'URI' FILE SIZE HASH
    fs::create_hard_link(state_ / "archives" / words.at(1), folder / words.at(1));
  }
}

void Archive::download(const std::vector<std::string>& packages, const fs::path& folder) const {
  std::vector<std::string> arguments = {"download"};
  arguments.insert(arguments.end(), packages.begin(), packages.end());
  fs::create_directories(folder);
  apt("apt-get", arguments, folder);
}

std::string Archive::dependency(const std::string& package, std::string_view prefix) const {
  const std::string listing = apt("apt-cache", {"depends", package});
  const std::string label = "Depends: ";
  const auto at = listing.find(label + std::string(prefix));
  if (at == std::string::npos) fail("Debian's {} depends on no {}*", package, prefix);
  return listing.substr(at + label.size(), listing.find('\n', at) - at - label.size());
}

std::vector<fs::path> packages_in(const fs::path& folder) {
  std::vector<fs::path> packages;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".deb") packages.push_back(entry.path());
  }
  std::ranges::sort(packages);
  return packages;
}

std::string names_of(const std::vector<fs::path>& packages) {
  std::string names;
  for (const fs::path& package : packages) names += package.filename().string() + ' ';
  return names;
}

fs::path find_entry(const fs::path& folder, std::string_view prefix, std::string_view suffix) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name.ends_with(suffix)) return entry.path();
  }
  fail("{}: no {}*{}; remove the cache to make it again", folder.string(), prefix, suffix);
}

void unpack(const std::vector<fs::path>& packages, const fs::path& root) {
  for (const char* folder : {"bin", "sbin", "lib", "lib64"}) {
    fs::create_directories(root / "usr" / folder);
    fs::create_directory_symlink(fs::path("usr") / folder, root / folder);
  }
  for (const fs::path& package : packages) {
    const Capture tar;
    run_checked({.argv = {"dpkg-deb", "--fsys-tarfile", package}, .fds = {{1, tar.fd()}}}, kUnpackTime);
    run_checked(
        {.argv = {"tar", "--extract", "--file=/dev/stdin", "--keep-directory-symlink", "--no-same-owner",
                  "--exclude=./usr/share/doc", "--exclude=./usr/share/man", "--exclude=./usr/share/locale"},
         .directory = root,
         .fds = {{0, tar.fd()}}},
        kUnpackTime);
  }
}

bool host_runs_guest_suite() {
  return fs::exists("/etc/os-release") &&
         read_file("/etc/os-release").find(fmt::format("VERSION_CODENAME={}\n", kSuite)) != std::string::npos;
}

}  // namespace patlab::guest
