#include <sys/utsname.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "guest/initramfs.h"
#include "guest/modules.h"
#include "guest/site.h"
#include "record/requirements.h"
#include "record/rights.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

constexpr Nanos kAgentTime = 30 * kSecond;

utsname running_kernel() {
  utsname system{};
  uname(&system);
  return system;
}

class LocalSite final : public Site {
 public:
  explicit LocalSite(Launch agent) : agent_(std::move(agent)) { catch_interrupts(); }

  std::string description() override {
    return fmt::format("Linux {}, {} CPUs, this machine", running_kernel().release,
                       sysconf(_SC_NPROCESSORS_ONLN));
  }

 private:
  std::unique_ptr<Link> start() override {
    return std::make_unique<Link>(
        Link::Peer{.launch = agent_, .name = "the agent", .start_time = kAgentTime, .grace = kAgentTime});
  }
  std::optional<std::string> accelerator() const override { return std::nullopt; }
  std::vector<fs::path> roots() const override { return {"/"}; }

  Launch agent_;
};

fs::path modules_for_running_kernel(const Progress& progress) {
  const utsname kernel = running_kernel();
  const fs::path headers = fs::path("/lib/modules") / kernel.release / "build";
  // patlab's own guest has no headers, and has the modules ready. Elsewhere their patterns are then skipped.
  if (!fs::exists(headers / "Makefile")) {
    fs::path ready = fs::path(kGuestProgramDir) / "modules";
    if (progress && !fs::exists(ready))
      progress(fmt::format("kmod/ is left out: install linux-headers-{}", kernel.release));
    return ready;
  }
  Cache cache(default_cache_dir(), progress);
  return build_inducer_modules(cache, {headers, fmt::format("{} {}", kernel.release, kernel.version)});
}

}  // namespace

std::unique_ptr<Machine> open_here(const Progress& progress) {
  if (!record::machine_is_disposable()) {
    fail(
        "--here exhausts this machine's memory, loads modules and changes its settings, so it runs only "
        "where "
        "{} exists.\nCreate that file only on a machine that you can throw away.",
        record::kConsentFile);
  }
  if (geteuid() != 0) fail("--here needs root");
  catch_interrupts();
  return std::make_unique<LocalSite>(
      Launch{{record::own_program("agent"), "disposable", modules_for_running_kernel(progress)}});
}

std::unique_ptr<Site> open_own_site() {
  return std::make_unique<LocalSite>(Launch{.argv = {record::own_program("agent"), "own", ""},
                                            .fds = {{0, 0}, {1, 1}, {2, 2}},
                                            .foreground = true});
}

}  // namespace patlab::guest
