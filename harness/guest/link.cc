#include "guest/link.h"

#include <array>

#include "base/files.h"
#include "base/interrupt.h"
#include "base/json.h"

namespace patlab::guest {
namespace {

constexpr std::size_t kConsoleLines = 20;
constexpr Nanos kDyingTime = 10 * kSecond;
constexpr Nanos kSpeakingPeriod = 100 * kMillisecond;

// The registers and the stack that follow a panic would push its cause out of the last lines.
std::string telling_lines(const std::string& console) {
  std::string lines = last_lines(console, kConsoleLines);
  const auto panic = console.rfind("Kernel panic");
  if (panic == std::string::npos || lines.find("Kernel panic") != std::string::npos) return lines;
  return last_lines(console.substr(0, console.find('\n', panic)), 5) + "\n...\n" +
         last_lines(console, kConsoleLines - 5);
}

}  // namespace

Link::Link(Peer peer) : name_(std::move(peer.name)), patience_(peer.patience), grace_(peer.grace) {
  auto [ours, theirs] = socket_pair();
  peer.launch.fds.insert({{1, console_.fd()}, {2, console_.fd()}, {3, theirs.get()}});
  process_.emplace(peer.launch);
  theirs.close();
  channel_.emplace(Stream(std::move(ours), name_));
  try {
    channel_->receive(Deadline(peer.start_time));
  } catch (const Timeout&) {
    give_up(fmt::format("did not start within {}", format_duration(peer.start_time)));
  } catch (const record::Closed&) {
    give_up("died while starting" + manner_of_death());
  }
}

Link::~Link() {
  channel_.reset();
  process_->stop(0, grace_);
}

// A process that is killed from outside, as by the host's OOM killer, leaves no last lines to explain it.
std::string Link::manner_of_death() {
  if (!wait_readable(std::array{process_->end_fd()}, Deadline(kDyingTime))) return "";
  const Exit exit = process_->wait(Deadline(kDyingTime));
  return exit.signal != 0 ? ": its process " + exit.text() : "";
}

void Link::give_up(const std::string& what) {
  const std::string lines = telling_lines(console_.text());
  fail("{} {}{}{}", name_, what, lines.empty() ? "" : "; its last lines:\n", lines);
}

// Speaks at least once, so that a flood of messages cannot shut the user out.
void Link::speak_until_message(const Exchange& exchange, const Deadline& deadline) {
  const Stream& stream = channel_->stream();
  do {
    if (const auto message = exchange.speak()) channel_->send(*message);
  } while (!stream.has_buffered() && deadline.left() > 0 &&
           wait_readable(std::array{stream.fd(), exchange.input_fd}, Deadline(kSpeakingPeriod)) != 0);
}

Json Link::next_message(const Exchange& exchange, bool in_window) {
  while (true) {
    try {
      const Deadline deadline(std::min(patience_, exchange.deadline.left()));
      if (exchange.speak) speak_until_message(exchange, deadline);
      return channel_->receive(deadline);
    } catch (const Interrupted&) {
      if (!exchange.ctrl_c_ends_window || !std::exchange(in_window, false) || !forgive_ctrl_c()) throw;
      channel_->send({{"stop", true}});
    }
  }
}

void Link::keep_kernel_symbols(const Json& message, const Exchange& exchange) {
  const Capture& symbols = kernel_symbols_[message.at("kallsyms")];
  channel_->receive_payload(message, symbols.fd(), "kallsyms", Deadline(patience_));
  std::filesystem::create_directories(exchange.folder / "symbols");
  write_file(exchange.folder / "symbols/kallsyms", symbols.text());
}

Json Link::ask(const Json& request, const Exchange& exchange) {
  try {
    channel_->send(request);
    for (bool in_window = false;;) {
      if (exchange.deadline.left() == 0) exchange.deadline.expire("no result");
      const Json message = next_message(exchange, in_window);
      const Deadline deadline(patience_);
      if (message.contains("result")) return message["result"];
      if (message.contains("file")) channel_->receive_file(message, exchange.folder, deadline);
      if (message.contains("kallsyms")) keep_kernel_symbols(message, exchange);
      if (message.contains("output")) {
        channel_->receive_payload(message, message["output"] == 1 ? 1 : 2, "the program's output", deadline);
      }
      if (message.contains("window")) {
        in_window = message["window"] == "open";
        if (exchange.on_window) exchange.on_window(in_window);
      }
    }
  } catch (const Timeout&) {
    if (exchange.deadline.left() == 0) give_up("hung: it is alive, but did not finish in time");
    give_up(fmt::format("hung: it said nothing for {}", format_duration(patience_)));
  } catch (const record::Closed&) {
    give_up("died" + manner_of_death());
  }
}

}  // namespace patlab::guest
