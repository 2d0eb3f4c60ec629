#include "record/rights.h"

#include <absl/strings/str_replace.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/process.h"
#include "record/requirements.h"

namespace patlab::record {
namespace {

bool in_tracefs(const std::string& file) {
  return access(("/sys/kernel/tracing/" + file).c_str(), R_OK) == 0 ||
         access(("/sys/kernel/debug/tracing/" + file).c_str(), R_OK) == 0;
}

bool may_watch_a_cpu() {
  perf_event_attr nothing{.type = PERF_TYPE_SOFTWARE, .size = sizeof nothing, .config = PERF_COUNT_SW_DUMMY};
  return static_cast<bool>(
      Fd(static_cast<int>(syscall(SYS_perf_event_open, &nothing, -1, 0, -1, PERF_FLAG_FD_CLOEXEC))));
}

}  // namespace

std::optional<Obstacle> perf_obstacle() {
  if (!find_program("perf")) return Obstacle{"perf is not installed", install_advice({"linux-perf"})};
  if (!may_watch_a_cpu()) return Obstacle{"perf may not watch the whole machine", "run as root"};
  if (!in_tracefs("events/header_page")) {
    return Obstacle{"perf cannot read the kernel's tracepoints",
                    "run as root, with tracefs mounted on /sys/kernel/tracing"};
  }
  return std::nullopt;
}

bool kernel_has_tracepoint(const std::string& name) {
  return in_tracefs("events/" + absl::StrReplaceAll(name, {{":", "/"}}) + "/id");
}

bool machine_is_disposable() { return access(kConsentFile, F_OK) == 0; }

}  // namespace patlab::record
