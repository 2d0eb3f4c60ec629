#pragma once

#include <termios.h>

#include <optional>
#include <string>

namespace patlab::cli {

// While it lives, a terminal on standard input passes each key on at once, without echo. Other input is read
// as it is.
class Keyboard {
 public:
  enum class Mode {
    kKeys,  // Ctrl-C still interrupts.
    kRaw,   // Every key is data, and output is not translated.
  };

  explicit Keyboard(Mode mode);
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard();

  // Negative if there is nothing more to read, or the terminal belongs to another job.
  int fd() const { return fd_; }

  // What has been typed. Never waits.
  std::string typed();

 private:
  int fd_;
  std::optional<termios> before_;
};

}  // namespace patlab::cli
