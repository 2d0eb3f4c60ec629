#include "guest/image.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <future>

#include "base/process.h"
#include "guest/debian.h"
#include "guest/initramfs.h"
#include "guest/kernel.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

// Raise it when a change to this file should remake the steps that caches already hold.
constexpr const char* kRecipe = "1";

const std::vector<std::string> kSystemPackages = {
    "bash", "busybox-static", "coreutils",  "dash",        "e2fsprogs", "grep",      "iproute2",
    "kmod", "liblttng-ust1",  "linux-perf", "lttng-tools", "sed",       "stress-ng", "util-linux"};

Cache::Step download_step() {
  return {"packages", kSuite + std::string(" ") + absl::StrJoin(kSystemPackages, " "),
          "downloading the guest's packages"};
}

fs::path lttng_sources(Cache& cache) {
  const fs::path root =
      cache.get({"lttng-sources", kSuite, "downloading LTTng's modules"}, [&](const fs::path& folder) {
        Archive(cache).download({"lttng-modules-dkms"}, folder / "packages");
        unpack(packages_in(folder / "packages"), folder);
      });
  return find_entry(root / "usr/src", "lttng-modules-");
}

// Does the part of the packages' install scripts that the guest needs.
void unpack_system(const std::vector<fs::path>& packages, const fs::path& root) {
  unpack(packages, root);
  for (const char* folder : {"dev", "proc", "sys", "run", "tmp", "root", "mnt", "var/tmp"})
    fs::create_directories(root / folder);
  fs::remove_all(root / "var/run");
  fs::create_directory_symlink("../run", root / "var/run");
  write_file(root / "etc/passwd",
             "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n");
  write_file(root / "etc/group", "root:x:0:\nnogroup:x:65534:\n");
  write_file(root / "etc/hosts", "127.0.0.1 localhost guest\n::1 localhost\n");
  const std::string applets = run_checked({{root / "bin/busybox", "--list"}}, kToolTime);
  for (const std::string& name : std::vector<std::string>(absl::StrSplit(applets, '\n', absl::SkipEmpty()))) {
    const auto has = [&](const char* folder) { return fs::exists(fs::symlink_status(root / folder / name)); };
    if (!has("bin") && !has("sbin")) fs::create_symlink("busybox", root / "bin" / name);
  }
}

fs::path system_tree(Cache& cache) {
  const std::vector<fs::path> packages = packages_in(cache.get(download_step(), [&](const fs::path& folder) {
    Archive(cache).download_with_dependencies(kSystemPackages, folder);
  }));
  return cache.get({"system", kRecipe + names_of(packages), "unpacking the guest's system"},
                   [&](const fs::path& root) { unpack_system(packages, root); });
}

void make_system_disk(const fs::path& system, const Kernel& kernel, const fs::path& lttng,
                      const fs::path& folder) {
  const fs::path tree = folder / "tree";
  run_checked({{"cp", "--archive", "--link", system, tree}}, kToolTime);
  fs::create_directories(tree / "usr/lib/modules");
  run_checked(
      {{"cp", "--archive", "--link", kernel.root / "lib/modules" / kernel.release, tree / "usr/lib/modules"}},
      kToolTime);
  fs::copy(lttng, tree / "usr/lib/modules" / kernel.release / "lttng");
  index_modules(tree, kernel.release);
  make_disk(tree, folder / "disk", 4096);
  fs::remove_all(tree);
}

}  // namespace

void make_disk(const fs::path& tree, const fs::path& disk, int megabytes) {
  // Without a journal, an idle disk stays idle.
  run_checked({{"mke2fs", "-q", "-F", "-t", "ext4", "-b", "4096", "-O", "^has_journal,^resize_inode", "-E",
                "lazy_itable_init=1,nodiscard", "-d", tree, disk, fmt::format("{}M", megabytes)}},
              kToolTime);
}

bool image_is_downloaded(const Cache& cache) { return fs::exists(cache.folder_of(download_step())); }

Image assemble_image(Cache& cache, const std::string& kernel_choice) {
  const Kernel kernel = obtain_kernel(cache, kernel_choice);
  const fs::path sources = lttng_sources(cache);
  // The system downloads while the modules build.
  auto unpacking = std::async(std::launch::async, [&] { return system_tree(cache); });
  const fs::path lttng = build_lttng_modules(cache, kernel.headers, sources);

  Image image{.kernel_release = kernel.release, .kernel = kernel.image};
  image.lttng_obstacle = lttng_obstacle(lttng);
  image.inducers = build_inducer_modules(cache, kernel.headers);
  image.tree = unpacking.get();
  const std::string parts = image.tree.filename().string() + kernel.headers.identity;
  image.disk =
      cache.get({"disk", parts + lttng.filename().string(), "making the guest's disk"},
                [&](const fs::path& folder) { make_system_disk(image.tree, kernel, lttng, folder); }) /
      "disk";
  image.initramfs =
      cache.get({"initramfs", parts + init_script(), "making the guest's initramfs"},
                [&](const fs::path& folder) { write_initramfs(image.tree, kernel, folder / "initramfs"); }) /
      "initramfs";
  return image;
}

}  // namespace patlab::guest
