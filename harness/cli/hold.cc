#include "cli/hold.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <thread>

#include "base/interrupt.h"
#include "base/json.h"
#include "base/stream.h"
#include "cli/command.h"
#include "cli/keyboard.h"
#include "report/progress.h"
#include "report/reason.h"
#include "report/rounds.h"

namespace patlab::cli {
namespace {

// Shorter work is repeated, so that the lines can be read as they come.
constexpr Nanos kShortestRound = kSecond;

// The switch, and the line at the bottom that says where it stands. Keys are heard while a round runs.
class Desk {
 public:
  explicit Desk(bool on) : wanted_(on), running_(on), listener_(std::bind_front(&Desk::listen, this)) {}

  // Whether the round that begins now has the cause.
  bool begin_round() {
    const std::scoped_lock lock(mutex_);
    running_ = wanted_;
    show_status();
    return running_;
  }

  void print_above(std::string_view lines) {
    const std::scoped_lock lock(mutex_);
    status_.clear();
    print(lines);
    started_ = true;
  }

 private:
  void listen(const std::stop_token& stop) try {
    while (!stop.stop_requested()) {
      wait_readable(std::array{keyboard_.fd()}, Deadline(100 * kMillisecond));
      for (const char key : keyboard_.typed()) {
        // Every wait ends at Ctrl-C, wherever the round is.
        if (key == 'q' || key == 'Q') return void(kill(getpid(), SIGINT));
        if (key != ' ') continue;
        const std::scoped_lock lock(mutex_);
        wanted_ = !wanted_;
        show_status();
      }
    }
  } catch (const Interrupted&) {
    return;
  }

  void show_status() {
    if (!started_ || !has_keys_) return;
    const char* state = wanted_ ? "on" : "off";
    status_.status(fmt::format("{}  Space switches it, q ends.",
                               wanted_ == running_
                                   ? fmt::format("The cause is {}.", state)
                                   : fmt::format("The cause goes {} after this round.", state)));
  }

  Keyboard keyboard_{Keyboard::Mode::kKeys};
  const bool has_keys_ = keyboard_.fd() >= 0;
  std::mutex mutex_;
  report::Progress status_;
  bool wanted_;
  bool running_;
  bool started_ = false;  // Until then the machine's set-up has the screen.
  std::jthread listener_;
};

record::Take play_round(loop::Runner& runner, const judge::Case& what, std::uint64_t seed) {
  const Deadline enough(kShortestRound);
  record::Take take = runner.rehearse(what, seed);
  while (take.status == record::Take::kDone && enough.left() > 0) take = runner.rehearse(what, seed);
  return take;
}

}  // namespace

int hold(const judge::Oracles& oracles, loop::Runner& runner, loop::Twins twins, const Holding& how) try {
  twins.keep_cause_going();
  const judge::Case& chosen = twins.chosen();
  if (!twins.opposite()) fail("{} {} has no control to switch to", chosen.pattern, chosen.label());
  const judge::Case& on = chosen.induced() ? chosen : *twins.opposite();
  const judge::Case& off = chosen.induced() ? *twins.opposite() : chosen;

  report::Rounds table(on, off, how.style);
  Desk desk(chosen.induced());
  runner.prepare(on);
  const Nanos began = monotonic_now();
  for (std::int64_t number = 1; number <= how.rounds; ++number) {
    const bool cause = desk.begin_round();
    const record::Take take = play_round(runner, cause ? on : off, how.seed);
    if (take.status != record::Take::kDone) {
      desk.print_above("");
      fmt::print(
          stderr, "{}",
          report::reason_text(take.status == record::Take::kSkipped ? "SKIP: " : "BROKEN: ", take.reason));
      return kCheckFailed;
    }
    const auto truth = parse_json(take.truth_json, "the workload's truth").get<judge::Truth>();
    const report::Round round{number, monotonic_now() - began, cause,
                              judge::witness_faults(oracles, {on, truth}).empty(), truth.witness};
    desk.print_above(how.json ? json_line(report::round_json(round)) : table.text(round));
  }
  return kDone;
} catch (const Interrupted&) {
  if (!forgive_ctrl_c()) throw;
  return kDone;
}

}  // namespace patlab::cli
