#include <cstdlib>
#include <future>

#include "base/interrupt.h"
#include "base/janitor.h"
#include "guest/initramfs.h"
#include "guest/layer.h"
#include "guest/qemu.h"
#include "guest/site.h"
#include "guest/toolkit.h"
#include "guest/virtual_cpus.h"
#include "record/requirements.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

// KVM boots in a second or two, or, where it is nested badly, never.
constexpr Nanos kKvmBootTime = 20 * kSecond;

// Five of the agent's heartbeats.
constexpr Nanos kLongestSilence = 20 * kSecond;

// After so many failures in a row, every further case would only wait for the same deadline.
constexpr int kMostFailedBoots = 2;

class VirtualSite final : public Site {
 public:
  VirtualSite(const GuestOptions& options, const std::function<void(Layer&)>& furnish)
      : cache_(default_cache_dir(), options.progress),
        workspace_(cache_),
        boot_{.options = options, .kvm = kvm_is_usable()} {
    auto finding = std::async(std::launch::async, [this] { return find_qemu(cache_); });
    boot_.image = assemble_image(cache_, options.kernel);
    if (!boot_.image.lttng_obstacle.empty()) {
      report(
          fmt::format("LTTng's modules do not build for Linux {} ({}), so perf records the kernel's events",
                      boot_.image.kernel_release, boot_.image.lttng_obstacle));
    }
    qemu_ = finding.get();

    Layer& layer = layer_.emplace(workspace_.path(), boot_.image.tree);
    const fs::path programs = kGuestProgramDir;
    for (const char* name : {"agent", "work", "libpatlab-preload.so"})
      layer.install(record::own_program(name), programs / name);
    for (const fs::directory_entry& module : fs::directory_iterator(boot_.image.inducers)) {
      layer.install(module.path(), programs / "modules" / module.path().filename());
    }
    if (furnish) furnish(layer);
  }

  VirtualSite(const VirtualSite&) = delete;
  VirtualSite& operator=(const VirtualSite&) = delete;
  ~VirtualSite() override { stop(); }

  std::string description() override {
    return fmt::format("Linux {}, {} CPUs, QEMU {} ({}){}", boot_.image.kernel_release, boot_.options.cpus,
                       qemu_.version, boot_.kvm ? "KVM" : "emulated",
                       boot_.image.lttng_obstacle.empty() ? "" : ", kernel events from perf");
  }

 private:
  std::unique_ptr<Link> start() override {
    if (boot_.kvm) {
      try {
        return boot(std::min(kKvmBootTime, boot_.options.boot_deadline));
      } catch (const Error&) {
        boot_.kvm = false;
        report("the guest did not boot under KVM, so it is emulated");
      }
    }
    if (failed_boots_ == kMostFailedBoots)
      fail("not booted again, after {} failures: {}", failed_boots_, boot_failure_);
    try {
      auto link = boot(boot_.options.boot_deadline);
      failed_boots_ = 0;
      return link;
    } catch (const Error& error) {
      ++failed_boots_;
      boot_failure_ = error.what();
      throw;
    }
  }

  std::unique_ptr<Link> boot(Nanos allowed) {
    report("booting the guest");
    boot_.layer = layer_->make_disk();
    Launch launch{qemu_.command};
    std::ranges::copy(qemu_arguments(boot_), std::back_inserter(launch.argv));
    auto link = std::make_unique<Link>(Link::Peer{
        .launch = launch, .name = "the guest", .start_time = allowed, .patience = kLongestSilence});
    spread_virtual_cpus(link->pid());
    return link;
  }

  std::optional<std::string> accelerator() const override { return boot_.kvm ? "kvm" : "tcg"; }
  std::vector<fs::path> roots() const override { return {layer_->tree(), boot_.image.tree}; }

  void report(std::string_view step) const {
    if (boot_.options.progress) boot_.options.progress(step);
  }

  Cache cache_;
  Workspace workspace_;
  Boot boot_;
  Qemu qemu_;
  std::optional<Layer> layer_;
  int failed_boots_ = 0;
  std::string boot_failure_;
};

}  // namespace

std::unique_ptr<Site> open_guest_site(const GuestOptions& options,
                                      const std::function<void(Layer&)>& furnish) {
  record::own_program("agent");  // Before minutes of downloads.
  catch_interrupts();
  start_janitor();
  return std::make_unique<VirtualSite>(options, furnish);
}

std::unique_ptr<Machine> open_guest(const GuestOptions& options) {
  if (std::getenv(kInGuestVariable) != nullptr) return open_here(options.progress);
  return open_guest_site(options, {});
}

}  // namespace patlab::guest
