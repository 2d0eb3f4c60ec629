#include "agent/post.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "record/rights.h"

namespace patlab::agent {
namespace fs = std::filesystem;
namespace {

constexpr const char* kKernelSymbols = "/proc/kallsyms";

// Above any workload's, so that one that hogs the CPUs cannot make a tracer lose events.
constexpr sched_param kUrgent{.sched_priority = 98};

// perf reads all of /proc/kallsyms several times as it starts, only to find where the kernel lies. Under
// emulation that is half of its start-up, so for that time the file is covered with one that has just those
// lines.
class ShortKernelSymbols {
 public:
  ShortKernelSymbols() {
    const char* cover = "/run/kallsyms";
    if (!fs::exists(cover)) {
      const std::string all = read_file(kKernelSymbols);
      std::string kept;
      for (const char* name : {" _stext\n", " _text\n", " _etext\n", " _edata\n"}) {
        const auto at = all.find(name);
        if (at == std::string::npos) continue;
        const auto begin = all.rfind('\n', at) + 1;
        kept += all.substr(begin, at - begin) + name;
      }
      write_file(cover, kept);
    }
    checked(mount(cover, kKernelSymbols, nullptr, MS_BIND, nullptr), kKernelSymbols);
  }
  ShortKernelSymbols(const ShortKernelSymbols&) = delete;
  ShortKernelSymbols& operator=(const ShortKernelSymbols&) = delete;
  ~ShortKernelSymbols() { umount2(kKernelSymbols, MNT_DETACH); }
};

// Changes whenever the kernel's symbols do.
std::string loaded_modules() {
  std::string key;
  if (!fs::exists("/proc/modules")) return key;
  for (const auto line : absl::StrSplit(read_file("/proc/modules"), '\n', absl::SkipEmpty())) {
    const std::vector<std::string> words = absl::StrSplit(line, ' ');
    key += fmt::format("{} {} {};", words.at(0), words.at(1), words.at(5));
  }
  return key;
}

}  // namespace

Post::Post(Place place, Stream channel, fs::path module_dir)
    : place_(place), channel_(std::move(channel)), module_dir_(std::move(module_dir)) {
  if (place == Place::kDisposable && !record::machine_is_disposable())
    fail("{} is missing", record::kConsentFile);
  if (place == Place::kOwn) return;
  write_kernel_file("/proc/self/oom_score_adj", "-1000");  // The tracers inherit it.
  checked(sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &kUrgent), "real-time priority");
}

record::Settings Post::settings() const {
  if (place_ == Place::kOwn) return {.buffers = {.lttng_subbuffer_kb = 1024, .perf_kb = 8192}};
  return {.prepare = become_urgent};
}

record::Tracers& Post::tracers() {
  if (!tracers_) tracers_.emplace(settings());
  return *tracers_;
}

std::unique_ptr<record::Recorder> Post::arm(const record::Plan& plan, const record::Settings& settings,
                                            const fs::path& folder) {
  record::Tracers& started = tracers();
  std::optional<ShortKernelSymbols> shortcut;
  if (place_ == Place::kGuest) shortcut.emplace();
  return std::make_unique<record::Recorder>(started, plan, settings, folder);
}

void Post::send_kernel_symbols() {
  const std::string key = loaded_modules();
  const bool first = symbols_sent_.insert(key).second;
  channel_.send({{"kallsyms", key}}, first && fs::exists(kKernelSymbols) ? read_file(kKernelSymbols) : "");
}

fs::path companion(const char* name) { return fs::read_symlink("/proc/self/exe").replace_filename(name); }

void add_preload(std::map<std::string, std::string>& environment) {
  const fs::path library = companion("libpatlab-preload.so");
  if (!fs::exists(library)) return;
  const auto before = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? fmt::format(":{}", value) : "";
  };
  // LD_PRELOAD splits at spaces, and the search path does not.
  if (library.native().find(' ') == std::string::npos) {
    environment["LD_PRELOAD"] = library.string() + before("LD_PRELOAD");
  } else {
    environment["LD_PRELOAD"] = library.filename().string() + before("LD_PRELOAD");
    environment["LD_LIBRARY_PATH"] = library.parent_path().string() + before("LD_LIBRARY_PATH");
  }
  // The default of 3 s lets a program on a slow machine start untraced.
  environment["LTTNG_UST_REGISTER_TIMEOUT"] = "30000";
}

bool become_urgent() { return sched_setscheduler(0, SCHED_FIFO, &kUrgent) == 0; }

bool become_ordinary() {
  const Fd score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  return score && write(score.get(), "0", 1) == 1;
}

}  // namespace patlab::agent
