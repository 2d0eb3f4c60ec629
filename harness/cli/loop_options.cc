#include "cli/loop_options.h"

#include <cerrno>
#include <random>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/guest_input.h"
#include "guest/kernel.h"

namespace patlab::cli {

Options LoopOptions::options() {
  return {
      {"--seed", &seed_, "Moves the onset, the start order and the names. Default: a fresh one", "N"},
      {"--out", &out, "Keep the results in this new folder. Default: one under runs/", "DIR"},
      {"--here", &here_, "Use the running kernel. Only where /etc/patlab-disposable exists"},
      {"--oracles", &oracles_, "Read the oracles from this folder", "DIR"},
      kernel_option(kernel_),
      {"--kernel-args", &kernel_arguments_, "Add to the guest kernel's command line", "TEXT"},
      {"--boot-deadline", &boot_deadline_s_, "Give up on a guest that has not booted by then", "SECONDS"},
      json_option(json),
  };
}

std::uint64_t LoopOptions::seed() {
  if (!seed_) seed_ = std::random_device()() % 1'000'000;
  if (*seed_ < 0) fail("--seed: {} is negative", *seed_);
  return *seed_;
}

loop::Runner LoopOptions::runner(const judge::Oracles& oracles, report::Progress& progress) const {
  if (!(boot_deadline_s_ > 0 && boot_deadline_s_ <= 3600))
    fail("--boot-deadline must be from 0 to 3600 seconds");
  if (here_ && !kernel_.empty()) fail("--here uses the running kernel, so it goes without --kernel");
  guest::check_kernel_choice(kernel_);
  catch_interrupts();
  const auto open_machine = [this, &progress] {
    const auto tell = [&progress](std::string_view step) {
      progress.line(fmt::format("Setting up: {}", step));
    };
    if (here_) return guest::open_here(tell);
    return guest::open_guest({.kernel = kernel_,
                              .boot_deadline = from_ms(1000 * boot_deadline_s_),
                              .kernel_arguments = kernel_arguments_,
                              .progress = tell});
  };
  return {oracles, thresholds.settings(), open_machine,
          [&progress](std::string_view news) { progress.line(news); }};
}

std::string LoopOptions::reproduce(const loop::CaseResult& result) const {
  const judge::Case& judged = result.judged;
  std::string command = fmt::format("{} run {} --variant {}", shell_quote(program_invocation_name),
                                    judged.pattern, judged.variant);
  const auto add = [&](std::string_view option, const std::string& value) {
    if (!value.empty()) command += fmt::format(" {} {}", option, shell_quote(value));
  };
  add("--form", judged.form);
  add("--seed", std::to_string(result.seed));
  add("--set", judged.tag);
  for (std::size_t i = 1; i < result.planted.size(); ++i) {
    const judge::Case& other = result.planted[i].what;
    add("--with", other.pattern + ":" + other.variant + (other.form.empty() ? "" : ":" + other.form));
  }
  add("--oracles", oracles_);
  add("--kernel", kernel_);
  add("--kernel-args", kernel_arguments_);
  add("--settings", thresholds.file);
  for (const std::string& assignment : thresholds.assignments) add("--set", assignment);
  return here_ ? command + " --here" : command;
}

}  // namespace patlab::cli
