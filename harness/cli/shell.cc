#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>
#include <iterator>

#include "base/json.h"
#include "cli/guest_input.h"
#include "cli/keyboard.h"
#include "cli/option_tools.h"
#include "cli/output_folder.h"
#include "guest/toolkit.h"

namespace patlab::cli {
namespace {

constexpr double kPromptSeconds = 8 * 3600;
constexpr char kHangUpKey = 0x1d;  // Ctrl-]

Json window_size() {
  winsize size{};
  const bool known = ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? Json{size.ws_row, size.ws_col} : Json{24, 80};
}

guest::Site::Outcome attend(guest::Site& site, record::Errand errand) {
  // Boots and loads the modules while Ctrl-C still means us.
  record::Errand set_up = errand;
  set_up.argv = {"true"};
  site.run(set_up, {});

  errand.environment.merge(guest::terminal_environment());
  Keyboard keyboard(Keyboard::Mode::kRaw);
  Json size;
  return site.attend(errand, keyboard.fd(), [&]() -> std::optional<Json> {
    const std::string keys = keyboard.typed();
    if (keyboard.fd() < 0 || keys.find(kHangUpKey) != std::string::npos) {
      pause_for(10 * kMillisecond);  // A closed keyboard stays readable.
      return Json{{"stop", true}};
    }
    if (const Json before = std::exchange(size, window_size()); before == size && keys.empty()) return {};
    return Json{
        {"terminal", {{"keys", std::vector<unsigned char>(keys.begin(), keys.end())}, {"size", size}}}};
  });
}

class Shell final : public Command {
 public:
  Options options() override {
    return join(
        {{{"COMMAND", &command_, "What to run, after --. Default: a prompt, or the script on standard input"},
          {"--tty", &tty_, "Give the command a terminal, as the prompt has"},
          {"--out", &out_, "Bring the guest's /out to this new folder. Default: one under runs/", "DIR"},
          {"--duration", &seconds_, "End after this long (600; with a terminal, 8 hours)", "SECONDS"}},
         guest_.options()});
  }

  int run() override {
    choose_command();
    record::Errand errand{
        .argv = command_,
        .environment = {{guest::kInGuestVariable, "1"}},
        .duration = positive_seconds(seconds_.value_or(tty_ ? kPromptSeconds : to_seconds(kLongestGuestRun)),
                                     "--duration")};
    // Most commands bring nothing out, and need no folder. A session must not find out too late.
    std::optional<OutputFolder> folder;
    if (!out_.empty() || tty_) folder.emplace(out_, "shell");
    const auto site = guest_.open(errand, guest::add_toolkit);
    const auto outcome = tty_ ? attend(*site, errand) : site->run(errand, {});
    if (outcome.timed_out)
      report_step(fmt::format("the command was ended after {}", format_duration(errand.duration)));
    bring_out(*site, folder);
    return outcome.status;
  }

 private:
  void choose_command() {
    const bool at_terminal = isatty(STDIN_FILENO) == 1;
    if (tty_ && !at_terminal) fail("--tty needs a terminal on standard input");
    if (!command_.empty()) return;
    tty_ = at_terminal;
    if (tty_) {
      command_ = {"bash", "--rcfile", guest::kPromptSetUp, "-i"};
      return;
    }
    command_ = {"bash", "-c", std::string(std::istreambuf_iterator(std::cin), {})};
    if (command_.back().empty()) fail("shell needs a terminal, a script on standard input, or -- COMMAND");
  }

  static void bring_out(guest::Site& site, std::optional<OutputFolder>& folder) {
    const bool has_files = site.fetch(guest::kOutFolder, [&] {
      if (!folder) folder.emplace("", "shell");
      return folder->path();
    });
    if (has_files)
      report_step(fmt::format("the guest's {} is in {}", guest::kOutFolder, folder->path().string()));
  }

  GuestInput guest_;
  std::optional<double> seconds_;
  std::vector<std::string> command_;
  std::string out_;
  bool tty_ = false;
};

const Registration<Shell> kShell("shell", "Open a prompt, or run a command, in a fresh guest");

}  // namespace
}  // namespace patlab::cli
