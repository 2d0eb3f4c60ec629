#include "guest/initramfs.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "trace/pack.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

// In an order in which they load. modprobe prints "insmod FILE" or "builtin NAME" for each.
std::vector<fs::path> drivers_of(const Kernel& kernel) {
  const std::string steps = run_checked(
      {{"modprobe", "--config=/dev/null", "--dirname", kernel.root, "--set-version", kernel.release,
        "--show-depends", "--all", "virtio_pci", "virtio_blk", "virtio_console", "ext4", "overlay"}},
      60 * kSecond);
  std::vector<fs::path> files;
  for (auto line : absl::StrSplit(steps, '\n')) {
    if (!absl::ConsumePrefix(&line, "insmod ")) continue;
    const fs::path file = std::string(absl::StripAsciiWhitespace(line));
    if (std::ranges::count(files, file) == 0) files.push_back(file);
  }
  return files;
}

}  // namespace

std::string init_script() {
  return fmt::format(R"(#!/busybox sh
set -e
/busybox mkdir -p /dev /proc /run /new
/busybox mount -t proc proc /proc
/busybox mount -t devtmpfs dev /dev
# One that is only for processors of another kind may refuse. The mounts tell if one is missed.
for driver in /driver-*; do insmod $driver 2>/dev/null || true; done
# The layers stay in reach, since LTTng cannot put a probe into a file through the overlay.
mount -t tmpfs run /run
mkdir /run/system /run/layer
mount -t ext4 -o ro /dev/vda /run/system
mount -t ext4 -o noatime,noinit_itable /dev/vdb /run/layer
mount -t overlay -o noatime,lowerdir=/run/system,upperdir=/run/layer/upper,workdir=/run/layer/work root /new
mkdir /dev/shm /dev/pts
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
mount -t tmpfs -o size=90% shm /dev/shm
mount -t devpts pts /dev/pts
mount -o move /run /new/run
mount -t sysfs sys /new/sys
mount -t cgroup2 cgroup /new/sys/fs/cgroup
mount -t tracefs trace /new/sys/kernel/tracing
mount -t debugfs debug /new/sys/kernel/debug
chmod 1777 /new/tmp
echo guest >/proc/sys/kernel/hostname
ip link set lo up
mount -o move /dev /new/dev
mount -o move /proc /new/proc
export HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin
# The shell stays as process 1 to collect orphans. When it ends, the kernel panics and QEMU exits.
exec /busybox switch_root /new /bin/sh -c 'until [ -e /dev/vport*p1 ]; do sleep 0.05; done
  {0}/agent guest {0}/modules 3<>$(echo /dev/vport*p1); exit'
)",
                     kGuestProgramDir);
}

void write_initramfs(const fs::path& tree, const Kernel& kernel, const fs::path& file) {
  std::map<std::string, std::string> files{{"init", init_script()},
                                           {"busybox", read_file(tree / "usr/bin/busybox")}};
  int number = 0;
  for (const fs::path& driver : drivers_of(kernel))
    files[fmt::format("driver-{:02}-{}", ++number, driver.filename().string())] = read_file(driver);
  trace::write_cpio(files, file);
}

}  // namespace patlab::guest
