#include "guest/health.h"

#include <unistd.h>

#include <map>

#include "guest/debian.h"
#include "guest/qemu.h"
#include "record/counters.h"
#include "record/requirements.h"
#include "record/rights.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

constexpr std::uintmax_t kCacheBytes = std::uintmax_t{2} << 30;

std::uintmax_t free_bytes(fs::path folder) {
  while (!fs::exists(folder)) folder = folder.parent_path();
  return fs::space(folder).available;
}

Ability guest_image(const Cache& cache) {
  // Each program, and the Debian package that has it.
  static const std::map<std::string, std::string> tools = {
      {"apt-get", "apt"},      {"dpkg-deb", "dpkg"}, {"depmod", "kmod"},
      {"mke2fs", "e2fsprogs"}, {"gcc-12", "gcc-12"}, {"make", "make"},
      {"ldd", "libc-bin"},     {"tar", "tar"},       {"strip", "binutils"}};
  std::vector<std::string> missing;
  for (const auto& [program, package] : tools) {
    if (!find_program(program)) missing.push_back(package);
  }
  if (!fs::exists(kKeyring)) missing.emplace_back("debian-archive-keyring");
  if (!missing.empty()) return {"guest", false, "tools are missing", record::install_advice(missing)};
  const std::string place = cache.root();
  if (image_is_downloaded(cache)) return {"guest", true, "downloaded to " + place};
  if (free_bytes(cache.root()) < kCacheBytes)
    return {"guest", false, "under 2 GB are free for " + place, "make room, or set PATLAB_CACHE"};
  return {"guest", true, "the first use downloads it to " + place};
}

Ability recording() {
  if (fs::exists(resource_dir() / "agent") && fs::exists(resource_dir() / "work"))
    return {"recording", true, "the agent and the workloads are built"};
  return {"recording", false, "this build only reads traces", record::kRebuildAdvice};
}

Ability emulator() {
  const auto qemu = system_qemu();
  return {"qemu", true,
          qemu ? fmt::format("{} at {}", qemu->version, qemu->command[0])
               : "Debian's backport, unpacked in the cache"};
}

Ability acceleration() {
  if (kvm_is_usable()) return {"kvm", true, "the guest runs at native speed"};
  if (!cpu_can_virtualise())
    return {"kvm", false, "the CPU has neither vmx nor svm, so the guest is emulated"};
  return {"kvm", false, "/dev/kvm does not open, so the guest is emulated", "join the group kvm"};
}

Ability counters() {
  const record::CounterTool& tool = record::counter_tool();
  const bool available = tool.kind != record::CounterTool::kNone;
  return {"counters", available, tool.summary, available ? "" : "install valgrind"};
}

Ability perf() {
  const auto obstacle = record::perf_obstacle();
  if (obstacle) return {"perf", false, obstacle->cause, obstacle->fix};
  return {"perf", true, "`record` can trace this kernel"};
}

Ability lttng_user() {
  if (find_program("lttng-sessiond"))
    return {"lttng-ust", true, "`record --preload` can trace locks and allocations"};
  return {"lttng-ust", false, "`record` is blind to locks and allocations here", "install lttng-tools"};
}

Ability lttng_kernel() {
  const bool installed =
      fs::exists("/sys/module/lttng_tracer") ||
      (find_program("modinfo") && run_process({{"modinfo", "lttng-tracer"}}, 30 * kSecond).exit.ok());
  if (installed) return {"lttng-kernel", true, "its modules are installed"};
  return {"lttng-kernel", false, "`record` takes the kernel's events from perf alone",
          record::install_advice({"lttng-modules-dkms"}) + ", if you want it"};
}

Ability here() {
  if (!record::machine_is_disposable()) {
    return {"here", false, "`check --here` refuses this machine",
            fmt::format("only on a machine that you can throw away, create {}", record::kConsentFile)};
  }
  if (geteuid() != 0) return {"here", false, "`check --here` needs root", "use sudo"};
  return {"here", true, "`check --here` may harm this machine"};
}

}  // namespace

std::vector<Ability> examine_machine() {
  return {guest_image(Cache(default_cache_dir(), {})),
          recording(),
          emulator(),
          acceleration(),
          counters(),
          perf(),
          lttng_user(),
          lttng_kernel(),
          here()};
}

}  // namespace patlab::guest
