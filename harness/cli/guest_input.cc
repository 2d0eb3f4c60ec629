#include "cli/guest_input.h"

#include <fmt/format.h>

#include <cstdio>

#include "base/text.h"
#include "cli/option_tools.h"
#include "guest/kernel.h"
#include "guest/layer.h"

namespace patlab::cli {
namespace fs = std::filesystem;
namespace {

// The trace stays in the guest's memory until the program ends.
constexpr int kDefaultMemoryMb = 2048;

// "job.fio" and "--config=job.fio" both name a file. Those of the kernel's file systems are the guest's own.
std::optional<fs::path> file_named_by(const std::string& argument) {
  for (const std::string& name : {argument, argument.substr(argument.find('=') + 1)}) {
    std::error_code error;
    if (fs::is_regular_file(name, error) && guest::can_carry(name)) return name;
  }
  return std::nullopt;
}

}  // namespace

Options GuestInput::options() {
  return {{"--file", &files, "Also carry this file, folder or program into the guest", "PATH"},
          {"--module", &modules, "Load this kernel module in the guest first", "'NAME [KEY=VALUE...]'"},
          kernel_option(kernel),
          {"--cpus", &cpus, "The guest's CPUs (2)", "N"},
          {"--memory", &memory_mb, fmt::format("The guest's memory ({})", kDefaultMemoryMb), "MB"}};
}

void GuestInput::refuse_any() const {
  if (!files.empty() || !modules.empty() || !kernel.empty() || cpus || memory_mb)
    fail("--file, --module, --kernel, --cpus and --memory need --vm");
}

std::unique_ptr<guest::Site> GuestInput::open(record::Errand& errand,
                                              const std::function<void(guest::Layer&)>& furnish) const {
  guest::check_kernel_choice(kernel);
  std::vector<fs::path> carried;
  carried.reserve(files.size());
  for (const std::string& file : files)
    carried.push_back(fs::exists(file) ? fs::path(file) : find_program(file).value_or(file));
  // A program that this machine lacks may be one of the guest's own.
  if (const auto program = find_program(errand.argv.at(0))) {
    carried.push_back(*program);
    errand.argv[0] = *program;
  }
  for (const std::string& argument : errand.argv) {
    if (const auto file = file_named_by(argument)) carried.push_back(*file);
  }
  errand.modules = modules;
  errand.directory = fs::current_path();
  for (const char* name : {"PATH", "LD_LIBRARY_PATH"}) {
    if (const char* value = std::getenv(name)) errand.environment[name] = value;
  }
  errand.environment["PATH"] +=
      errand.environment["PATH"].empty() ? "/usr/bin:/usr/sbin" : ":/usr/bin:/usr/sbin";
  return guest::open_guest_site({.kernel = kernel,
                                 .cpus = static_cast<int>(in_range(cpus.value_or(2), 1, 64, "--cpus")),
                                 .memory_mb = static_cast<int>(in_range(memory_mb.value_or(kDefaultMemoryMb),
                                                                        256, 1 << 20, "--memory")),
                                 .progress = report_step},
                                [&](guest::Layer& layer) {
                                  for (const fs::path& path : carried) layer.carry(path);
                                  if (furnish) furnish(layer);
                                });
}

Option kernel_option(std::string& choice) {
  return {"--kernel", &choice,
          fmt::format("The guest's kernel: Debian's {}, or your own build folder. Default: {}",
                      fmt::join(guest::kDebianKernels, " or "), guest::kDebianKernels[0]),
          "SERIES|DIR"};
}

void report_step(std::string_view step) { fmt::print(stderr, "patlab: {}\n", printable(step)); }

}  // namespace patlab::cli
