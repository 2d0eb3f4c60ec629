#include "guest/modules.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <set>
#include <thread>

#include "base/process.h"
#include "guest/kbuild_view.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

constexpr Nanos kBuildTime = 3600 * kSecond;

// The session daemon insists on all six ring-buffer clients, and the tracer links to the probe mechanisms.
const std::vector<std::string> kLttngTargets = {"lttng-tracer.ko",
                                                "lttng-wrapper.ko",
                                                "lttng-clock.ko",
                                                "lttng-statedump.ko",
                                                "lttng-ring-buffer-client-discard.ko",
                                                "lttng-ring-buffer-client-overwrite.ko",
                                                "lttng-ring-buffer-client-mmap-discard.ko",
                                                "lttng-ring-buffer-client-mmap-overwrite.ko",
                                                "lttng-ring-buffer-metadata-client.ko",
                                                "lttng-ring-buffer-metadata-mmap-client.ko",
                                                "lib/lttng-lib-ring-buffer.ko",
                                                "lib/lttng-counter.ko",
                                                "probes/lttng-kprobes.ko",
                                                "probes/lttng-kretprobes.ko",
                                                "probes/lttng-uprobes.ko",
                                                "probes/lttng-probe-block.ko",
                                                "probes/lttng-probe-irq.ko",
                                                "probes/lttng-probe-sched.ko",
                                                "probes/lttng-probe-signal.ko",
                                                "probes/lttng-probe-statedump.ko",
                                                "probes/lttng-probe-timer.ko",
                                                "probes/lttng-probe-vmscan.ko",
                                                "probes/lttng-probe-workqueue.ko",
                                                "probes/lttng-probe-writeback.ko",
                                                "probes/lttng-probe-x86-irq-vectors.ko"};

constexpr const char* kObstacleFile = "obstacle";

struct DoesNotCompile : Error {
  DoesNotCompile(const std::string& message, std::string complaint)
      : Error(message), complaint(std::move(complaint)) {}
  std::string complaint;
};

// Runs kbuild in the folder `below` of `sources`, and copies the modules to `result`.
void kbuild(const Headers& headers, const fs::path& sources, const std::string& below,
            const std::vector<std::string>& arguments, const fs::path& result) {
  const KbuildView view(headers.folder, sources);
  Launch make{.argv = {"make", "--silent",
                       fmt::format("--jobs={}", std::max(1U, std::thread::hardware_concurrency())),
                       "--directory", view.headers(), "M=" + view.sources().string() + below,
                       "CONFIG_DEBUG_INFO_BTF_MODULES=", "KCFLAGS=-g0"},
              .environment = {{"MAKEFLAGS", ""},  // Those of a make that started patlab.
                              {"LC_ALL", "C"}}};
  make.argv.insert(make.argv.end(), arguments.begin(), arguments.end());
  if (const Output output = run_process(make, kBuildTime); !output.exit.ok()) {
    const std::string message =
        fmt::format("{}: make {}:\n{}", sources.string(), output.exit.text(), last_lines(output.err, 15));
    // Not the "fatal error" or "internal compiler error" of a full disk or a killed compiler, which may pass.
    for (const char* mark : {": error: ", ": modpost: \""}) {
      if (const std::size_t at = output.err.find(mark); at != std::string::npos)
        throw DoesNotCompile(message, output.err.substr(at + 2, output.err.find('\n', at) - at - 2));
    }
    fail("{}", message);
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(view.sources())) {
    if (entry.path().extension() == ".ko") fs::copy_file(entry.path(), result / entry.path().filename());
  }
}

// Stable kernels gave hrtimer_start a third argument after lttng-modules 2.13.9 came out.
void fit_timer_probe(const Headers& headers, const fs::path& sources) {
  const fs::path probe = sources / "include/instrumentation/events/timer.h";
  const std::string text = read_file(probe);
  // A build in the kernel's own tree has no link to its sources.
  const fs::path tree = fs::exists(headers.folder / "source") ? headers.folder / "source" : headers.folder;
  const std::string kernel = read_file(tree / "include/trace/events/timer.h");
  if (kernel.find("was_armed") == std::string::npos || text.find("was_armed") != std::string::npos) return;
  write_file(probe,
             absl::StrReplaceAll(text, {{"*hrtimer, enum hrtimer_mode mode",
                                         "*hrtimer, enum hrtimer_mode mode, bool was_armed"},
                                        {"TP_ARGS(hrtimer, mode)", "TP_ARGS(hrtimer, mode, was_armed)"}}));
}

}  // namespace

fs::path build_lttng_modules(Cache& cache, const Headers& headers, const fs::path& sources) {
  const std::string inputs =
      headers.identity + sources.filename().string() + absl::StrJoin(kLttngTargets, " ");
  return cache.get({"lttng-modules", inputs, "building LTTng's kernel modules"}, [&](const fs::path& result) {
    // Objects are kept outside the step's folder, so that an interrupted build goes on where it was.
    const fs::path build =
        cache.get({"lttng-build", inputs, "preparing LTTng's sources"}, [&](const fs::path& copy) {
          fs::copy(sources, copy, fs::copy_options::recursive);
          fit_timer_probe(headers, copy);
        });
    std::vector<std::string> arguments = kLttngTargets;
    arguments.emplace_back("CONFIG_LTTNG=m");
    try {
      kbuild(headers, build, "/src", arguments, result);
    } catch (const DoesNotCompile& error) {
      write_file(result / kObstacleFile, error.complaint);
    }
    // In one step, so that no later run finds half of it.
    fs::rename(build, result / "objects");
    fs::remove_all(result / "objects");
  });
}

std::string lttng_obstacle(const fs::path& modules) {
  return fs::exists(modules / kObstacleFile) ? read_file(modules / kObstacleFile) : "";
}

fs::path build_inducer_modules(Cache& cache, const Headers& headers) {
  std::set<fs::path> sources;
  for (const fs::directory_entry& entry : fs::directory_iterator(resource_dir() / "kmod")) {
    const fs::path& file = entry.path();
    if (file.filename() == "Kbuild" || file.extension() == ".c" || file.extension() == ".h")
      sources.insert(file);
  }
  std::string inputs = headers.identity;
  for (const fs::path& file : sources) inputs += file.filename().string() + '\0' + read_file(file) + '\0';
  return cache.get({"kmod", inputs, "building the modules in kmod/"}, [&](const fs::path& result) {
    const fs::path build = result / "build";
    fs::create_directory(build);
    for (const fs::path& file : sources) fs::copy_file(file, build / file.filename());
    kbuild(headers, build, "", {"modules"}, result);
    fs::remove_all(build);
  });
}

}  // namespace patlab::guest
