#include "cli/keyboard.h"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/interrupt.h"

namespace patlab::cli {

Keyboard::Keyboard(Mode mode) : fd_(STDIN_FILENO) {
  termios modes{};
  if (tcgetattr(fd_, &modes) != 0) return;
  // A job in the background would be stopped for touching its terminal.
  if (const pid_t owner = tcgetpgrp(fd_); owner >= 0 && owner != getpgrp()) {
    fd_ = -1;
    return;
  }
  catch_interrupts();  // So that the destructor runs.
  before_ = modes;
  if (mode == Mode::kRaw) cfmakeraw(&modes);
  modes.c_lflag &= ~(ICANON | ECHO);
  modes.c_cc[VMIN] = 1;
  modes.c_cc[VTIME] = 0;
  // These would leave the terminal as it is now.
  modes.c_cc[VSUSP] = modes.c_cc[VQUIT] = _POSIX_VDISABLE;
  checked(tcsetattr(fd_, TCSANOW, &modes), "the terminal");
}

Keyboard::~Keyboard() {
  if (before_) tcsetattr(STDIN_FILENO, TCSANOW, &*before_);
}

std::string Keyboard::typed() {
  pollfd input{fd_, POLLIN, 0};
  if (poll(&input, 1, 0) <= 0) return {};
  std::array<char, 1024> block;
  const auto size = read(fd_, block.data(), block.size());
  if (size > 0) return {block.data(), static_cast<std::size_t>(size)};
  fd_ = -1;
  return {};
}

}  // namespace patlab::cli
