#include "guest/qemu.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <cstdlib>

#include "base/process.h"
#include "guest/debian.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

constexpr const char* kProgram = "qemu-system-x86_64";

// With two emulated CPUs, 7.2 hangs when the kernel patches its own code to switch a tracepoint.
constexpr int kOldestMajorVersion = 10;

// "QEMU emulator version 10.0.2 (Debian ...)"
std::string version_of(std::vector<std::string> command) {
  command.emplace_back("--version");
  const std::vector<std::string> words =
      absl::StrSplit(run_checked({command}, 60 * kSecond), absl::ByAnyChar(" \n"));
  return words.size() > 3 ? words[3] : "";
}

// Through its own loader and libraries, so that the machine needs none of them.
std::vector<std::string> unpacked_command(const fs::path& root) {
  const fs::path libraries = root / "usr/lib/x86_64-linux-gnu";
  return {libraries / "ld-linux-x86-64.so.2",
          "--library-path",
          libraries,
          root / "usr/bin" / kProgram,
          "-L",
          root / "usr/share/qemu",
          "-L",
          root / "usr/share/seabios"};
}

std::string drive(const fs::path& file, const char* options) {
  return fmt::format("file={},format=raw,if=virtio,{}", absl::StrReplaceAll(file.string(), {{",", ",,"}}),
                     options);
}

}  // namespace

std::optional<Qemu> system_qemu() {
  const auto program = find_program(kProgram);
  if (!program) return std::nullopt;
  Qemu qemu{{*program}, version_of({*program})};
  if (std::strtol(qemu.version.c_str(), nullptr, 10) < kOldestMajorVersion) return std::nullopt;
  return qemu;
}

Qemu find_qemu(Cache& cache) {
  if (auto qemu = system_qemu()) return *qemu;
  // The loader splits its search path there.
  if (cache.root().native().find_first_of(":;") != std::string::npos)
    fail("{}: QEMU cannot run from a path with ':' or ';'; set PATLAB_CACHE to another",
         cache.root().string());
  const fs::path root = cache.get({"qemu", kSuite, "fetching QEMU"}, [&](const fs::path& folder) {
    Archive(cache).download_with_dependencies({"qemu-system-x86"}, folder / "packages", true);
    unpack(packages_in(folder / "packages"), folder);
    fs::remove_all(folder / "packages");
    write_file(folder / "version", version_of(unpacked_command(folder)));
  });
  return {unpacked_command(root), read_file(root / "version")};
}

bool cpu_can_virtualise() {
  for (const auto word : absl::StrSplit(read_file("/proc/cpuinfo"), absl::ByAnyChar(" \n"))) {
    if (word == "vmx" || word == "svm") return true;
  }
  return false;
}

bool kvm_is_usable() { return cpu_can_virtualise() && access("/dev/kvm", R_OK | W_OK) == 0; }

std::vector<std::string> qemu_arguments(const Boot& boot) {
  const std::string kernel_arguments =
      "console=ttyS0 quiet panic=-1 oops=panic noautogroup nokaslr mitigations=off "
      // A stalled virtual CPU is no fault of the clock's or of the kernel's.
      "tsc=reliable no_timer_check nowatchdog "
      // Switching a tracepoint off waits for a grace period, and a recording has dozens.
      "rcupdate.rcu_expedited=1 "
      // Work that is slow under emulation and of no use here.
      "cryptomgr.notests init_on_alloc=0 audit=0 " +
      boot.options.kernel_arguments;
  // These features make emulation slower: a fifth level of page tables, and copying by the byte.
  const char* emulated_cpu = "max,la57=off,erms=off,fsrm=off,smap=off,pku=off";
  return {"-name",
          "patlab,process=qemu-patlab,debug-threads=on",
          "-nodefaults",
          "-no-user-config",
          "-no-reboot",
          "-display",
          "none",
          "-nic",
          "none",
          "-accel",
          boot.kvm ? "kvm" : "tcg,thread=multi",
          "-cpu",
          boot.kvm ? "host" : emulated_cpu,
          "-smp",
          std::to_string(boot.options.cpus),
          "-m",
          std::to_string(boot.options.memory_mb),
          "-kernel",
          boot.image.kernel,
          "-initrd",
          boot.image.initramfs,
          "-append",
          kernel_arguments,
          "-drive",
          drive(boot.image.disk, "readonly=on"),
          "-drive",
          drive(boot.layer, "cache=unsafe"),
          "-chardev",
          "file,id=console,path=/dev/stdout,append=on",
          "-serial",
          "chardev:console",
          "-chardev",
          "socket,id=agent,fd=3",
          "-device",
          "virtio-serial-pci,max_ports=2",
          "-device",
          "virtserialport,chardev=agent"};
}

}  // namespace patlab::guest
