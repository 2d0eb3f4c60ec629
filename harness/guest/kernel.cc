#include "guest/kernel.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "base/process.h"
#include "guest/debian.h"
#include "guest/machine.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

// What a build folder has once `make` has finished in it.
constexpr const char* kImage = "arch/x86/boot/bzImage";
constexpr const char* kRelease = "include/config/kernel.release";
constexpr const char* kModuleList = "modules.order";

// To boot the guest's disks, talk to patlab and record. Each may be a module.
constexpr std::array kNeededOptions{"BLK_DEV_INITRD", "DEVTMPFS",   "MODULES",        "MODULE_UNLOAD",
                                    "VIRTIO_PCI",     "VIRTIO_BLK", "VIRTIO_CONSOLE", "EXT4_FS",
                                    "OVERLAY_FS",     "TMPFS",      "CGROUPS",        "DEBUG_FS",
                                    "EVENT_TRACING",  "PERF_EVENTS"};

bool is_debians(const std::string& choice) {
  return choice.empty() || std::ranges::count(kDebianKernels, choice) > 0;
}

// Debian replaces its kernels often, so their names are looked up.
void download_kernel(Cache& cache, const std::string& series, const fs::path& folder) {
  const Archive archive(cache);
  const std::string flavour = series == kDebianKernels[0] ? "cloud-amd64" : series + "-cloud-amd64";
  const std::string headers = archive.dependency("linux-headers-" + flavour, "linux-headers-");
  archive.download(
      {archive.dependency("linux-image-" + flavour, "linux-image-"), headers,
       archive.dependency(headers, "linux-headers-"), archive.dependency(headers, "linux-kbuild-")},
      folder);
}

std::string release_in(const fs::path& root) { return find_entry(root / "lib/modules", "").filename(); }

// Debian's headers expect to be in /usr/src.
void unpack_kernel(const std::vector<fs::path>& packages, const fs::path& root) {
  unpack(packages, root);
  const fs::path build = find_entry(root / "usr/src", "linux-headers-", "-amd64");
  fs::create_directory_symlink(".." / find_entry(root / "usr/src", "linux-headers-", "-common").filename(),
                               build / "source");
  write_file(build / "Makefile", "include $(realpath $(dir $(lastword $(MAKEFILE_LIST)))source)/Makefile\n");
  write_file(root / "identity", names_of(packages));
  index_modules(root, release_in(root));
}

Kernel debian_kernel(Cache& cache, const std::string& series) {
  const fs::path root =
      cache.get({"kernel", kSuite + series, "downloading Linux " + series}, [&](const fs::path& folder) {
        download_kernel(cache, series, folder / "packages");
        unpack_kernel(packages_in(folder / "packages"), folder);
        fs::remove_all(folder / "packages");
      });
  return {release_in(root),
          find_entry(root / "boot", "vmlinuz-"),
          root,
          {find_entry(root / "usr/src", "linux-headers-", "-amd64"), read_file(root / "identity")}};
}

// Newer kernels list objects, and older ones the modules themselves.
std::vector<fs::path> modules_built_in(const fs::path& build) {
  std::vector<fs::path> modules;
  for (const auto line : absl::StrSplit(read_file(build / kModuleList), '\n', absl::SkipEmpty()))
    modules.push_back(fs::path(std::string(line)).replace_extension(".ko"));
  return modules;
}

// As `make modules_install` would, but without writing to the build folder, and without debug information.
void install_modules(const fs::path& build, const fs::path& folder) {
  fs::create_directories(folder);
  for (const fs::path& module : modules_built_in(build)) {
    const fs::path installed = folder / "kernel" / module;
    fs::create_directories(installed.parent_path());
    run_checked({{"strip", "--strip-debug", "-o", installed, build / module}}, kToolTime);
  }
  for (const char* list : {kModuleList, "modules.builtin", "modules.builtin.modinfo"})
    fs::copy_file(build / list, folder / list);
}

Kernel built_kernel(Cache& cache, const fs::path& build) {
  const std::string release(absl::StripAsciiWhitespace(read_file(build / kRelease)));
  // A new `make` is a new kernel, also if it changed only one module.
  std::string identity = build;
  std::vector<fs::path> files = modules_built_in(build);
  files.emplace_back(kImage);
  for (const fs::path& file : files)
    identity += fmt::format(" {}", fs::last_write_time(build / file).time_since_epoch().count());
  const fs::path root =
      cache.get({"kernel", identity, "copying the modules of Linux " + release}, [&](const fs::path& folder) {
        install_modules(build, folder / "lib/modules" / release);
        index_modules(folder, release);
      });
  return {release, build / kImage, root, {build, identity}};
}

}  // namespace

void index_modules(const fs::path& root, const std::string& release) {
  run_checked({{"depmod", "--basedir", root, release}}, kToolTime);
}

void check_kernel_choice(const std::string& choice) {
  if (is_debians(choice)) return;
  const fs::path build = choice;
  if (!fs::is_directory(build)) {
    fail("--kernel {}: neither {} nor a folder in which a kernel was built", choice,
         absl::StrJoin(kDebianKernels, ", "));
  }
  if (!fs::exists(build / ".config")) fail("{}: no .config, so no kernel was built there", choice);
  const std::string options = '\n' + read_file(build / ".config");
  std::string missing;
  for (const char* name : kNeededOptions) {
    if (options.find(fmt::format("\nCONFIG_{}=", name)) == std::string::npos)
      missing += fmt::format(" CONFIG_{}", name);
  }
  if (!missing.empty()) fail("{}: the guest needs{}", (build / ".config").string(), missing);
  for (const char* file : {kImage, kRelease, kModuleList, "Module.symvers"}) {
    if (!fs::exists(build / file))
      fail("{}: missing; run `make bzImage modules` there", (build / file).string());
  }
}

Kernel obtain_kernel(Cache& cache, const std::string& choice) {
  return is_debians(choice) ? debian_kernel(cache, choice.empty() ? kDebianKernels[0] : choice)
                            : built_kernel(cache, fs::canonical(choice));
}

}  // namespace patlab::guest
