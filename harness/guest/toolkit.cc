#include "guest/toolkit.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/files.h"
#include "guest/initramfs.h"
#include "record/rights.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

constexpr const char* kTerminals = "/lib/terminfo";

constexpr std::string_view kInduce = R"(#!/bin/sh
exec patlab run --hold "$@"
)";

// `lttng create` writes to ~/lttng-traces, and a session's last packets are written only when it ends.
constexpr std::string_view kSetUp = R"(PS1='guest:\w# '
ln -s {0}/lttng-traces ~/lttng-traces
mkdir {0}/lttng-traces
trap 'lttng --no-sessiond destroy --all >/dev/null 2>&1' EXIT
source <(patlab completion bash)
_induce() {{ COMP_LINE="patlab run ${{COMP_LINE#* }}" COMP_POINT=$((COMP_POINT + 4)) _patlab patlab "$2"; }}
complete -F _induce induce
cd {0}
cat <<END
This is a throwaway guest with Linux $(uname -r). You are root.
  induce PATTERN [--rounds N]   keeps a pattern going; Tab lists them
  patlab, lttng, perf           ready to use; modprobe has the kernel's modules
  {1}/modules       patlab's own, for insmod
  {0}                          whatever is here at the end is brought out
  exit, or Ctrl-]               ends the guest
END
)";

}  // namespace

void add_toolkit(Layer& layer) {
  layer.install(fs::read_symlink("/proc/self/exe"), "/usr/bin/patlab");
  for (const fs::path& folder : fs::directory_iterator(resource_dir())) {
    // The corpus would slow every boot, and the guest has the modules ready built.
    if (!fs::is_directory(folder) || folder.filename() == "traces" || folder.filename() == "kmod") continue;
    for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
      if (fs::is_regular_file(file))
        layer.install(file, kGuestProgramDir / file.lexically_relative(resource_dir()));
    }
  }
  layer.add_script("/usr/bin/induce", kInduce);
  layer.add_script(kPromptSetUp, fmt::format(kSetUp, kOutFolder, kGuestProgramDir));
  layer.add_script(record::kConsentFile, "");
  layer.add_folder(kOutFolder);
  for (const char* folder : {kTerminals, "/usr/lib/locale/C.utf8"}) {
    if (fs::exists(folder)) layer.carry(folder);
  }
}

std::map<std::string, std::string> terminal_environment() {
  const char* ours = std::getenv("TERM");
  const std::string name = ours != nullptr ? ours : "";
  const bool described = fs::is_regular_file(fs::path(kTerminals) / name.substr(0, 1) / name);
  return {{"TERM", described ? name : "xterm-256color"}, {"LANG", "C.UTF-8"}};
}

}  // namespace patlab::guest
