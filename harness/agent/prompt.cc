#include "agent/prompt.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <string>

#include "base/json.h"
#include "base/process.h"

namespace patlab::agent {
namespace {

// For the shell to end its tracing sessions.
constexpr Nanos kGrace = 10 * kSecond;
constexpr Nanos kRetypeAfter = 10 * kMillisecond;

// Never blocks, so that a long paste cannot deadlock with a program that echoes it.
class PseudoTerminal {
 public:
  PseudoTerminal() : master_(Fd::open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK)) {
    checked(unlockpt(master_.get()), "unlockpt");
    slave_ = Fd(checked(ioctl(master_.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "the terminal"));
    termios modes{};
    checked(tcgetattr(slave_.get(), &modes), "tcgetattr");
    modes.c_iflag |= IUTF8;
    checked(tcsetattr(slave_.get(), TCSANOW, &modes), "tcsetattr");
  }

  int master() const { return master_.get(); }
  int slave() const { return slave_.get(); }

  // False if the message is a hang-up.
  bool hear(const Json& message) {
    if (!message.contains("terminal")) return false;
    const Json& news = message["terminal"];
    const winsize size{news.at("size").at(0), news.at("size").at(1)};
    checked(ioctl(master(), TIOCSWINSZ, &size), "the terminal's size");
    for (const unsigned char key : news.at("keys")) untyped_ += static_cast<char>(key);
    return true;
  }

  // False if some keys did not fit yet.
  bool type() {
    if (const auto written = write(master(), untyped_.data(), untyped_.size()); written > 0)
      untyped_.erase(0, written);
    return untyped_.empty();
  }

  // False if there was nothing to send.
  bool show(const record::Channel& channel) const {
    std::array<char, 1 << 12> block;
    const auto size = read(master(), block.data(), block.size());
    if (size > 0) channel.send({{"output", 1}}, std::string_view(block.data(), size));
    return size > 0;
  }

 private:
  Fd master_;
  Fd slave_;
  std::string untyped_;
};

// Returns at the program's end, at a hang-up or at the deadline.
void relay(record::Channel& channel, PseudoTerminal& terminal, const Process& program,
           const Deadline& deadline) {
  const std::array fds = {channel.stream().fd(), program.end_fd(), terminal.master()};
  while (deadline.left() > 0) {
    const Deadline pause(terminal.type() ? deadline.left() : kRetypeAfter);
    const auto ready = channel.stream().has_buffered() ? 0 : wait_readable(fds, pause);
    if (ready == 1 || (ready == 0 && !terminal.hear(channel.receive(deadline)))) return;
    terminal.show(channel);
  }
}

}  // namespace

Json run_prompt(Post& post, const record::Errand& errand) {
  if (post.place() != Post::Place::kGuest) fail("a prompt is opened only in the guest");
  const Deadline deadline(errand.duration);
  PseudoTerminal terminal;
  terminal.hear(post.channel().receive(Deadline(kGrace)));
  const int slave = terminal.slave();
  Launch launch{
      .argv = errand.argv,
      .environment = errand.environment,
      .directory = errand.directory,
      .fds = {{0, slave}, {1, slave}, {2, slave}},
      .foreground = true,  // The leader of a group could not start a session.
      .prepare = [slave] { return setsid() >= 0 && ioctl(slave, TIOCSCTTY, 0) == 0 && become_ordinary(); }};
  launch.environment.emplace("PATLAB_DISPOSABLE", "1");
  Process program(launch);
  relay(post.channel(), terminal, program, deadline);
  const bool timed_out = deadline.left() == 0;
  program.stop(SIGHUP, kGrace);
  // A job that it left behind may write for ever.
  for (const Deadline last_words(kSecond); last_words.left() > 0 && terminal.show(post.channel());) continue;
  return {{"status", program.wait(Deadline(kGrace)).shell_status()}, {"timed_out", timed_out}};
}

Json count_files(const std::filesystem::path& folder) {
  std::error_code missing;
  const auto is_file = [](const std::filesystem::directory_entry& entry) { return entry.is_regular_file(); };
  return {
      {"files", std::count_if(std::filesystem::recursive_directory_iterator(folder, missing), {}, is_file)}};
}

Json send_folder(Post& post, const std::filesystem::path& folder) {
  post.channel().send_files(folder);
  return Json::object();
}

}  // namespace patlab::agent
