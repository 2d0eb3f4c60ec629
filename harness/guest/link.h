#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/json_fwd.h"
#include "base/process.h"
#include "record/channel.h"

namespace patlab::guest {

// A running agent: the process that holds it, which is QEMU or the agent itself, and the channel to it.
class Link {
 public:
  struct Peer {
    Launch launch;  // Gets the channel as descriptor 3. Its output is kept unless it has other places for it.
    std::string name;  // "the guest"
    Nanos start_time = 0;
    Nanos patience = Deadline::never().left();  // With a peer that says nothing.
    Nanos grace = 0;                            // To clean up after the channel closes.
  };

  struct Exchange {
    std::filesystem::path folder;  // For the files that come back.
    Deadline deadline = Deadline::never();
    std::function<void(bool open)> on_window;
    bool ctrl_c_ends_window = false;
    // Called when `input_fd` is readable, and several times a second. A message that it returns is sent.
    std::function<std::optional<Json>()> speak;
    int input_fd = -1;
  };

  // Returns once the agent has spoken.
  explicit Link(Peer peer);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  pid_t pid() const { return process_->pid(); }

  // Returns the agent's result. If the peer dies or falls silent, the Error has its last lines.
  Json ask(const Json& request, const Exchange& exchange);

 private:
  Json next_message(const Exchange& exchange, bool in_window);
  void speak_until_message(const Exchange& exchange, const Deadline& deadline);
  void keep_kernel_symbols(const Json& message, const Exchange& exchange);
  std::string manner_of_death();
  [[noreturn]] void give_up(const std::string& what);

  std::string name_;
  Nanos patience_;
  Nanos grace_;
  Capture console_;
  std::optional<Process> process_;
  std::optional<record::Channel> channel_;
  std::map<std::string, Capture> kernel_symbols_;
};

}  // namespace patlab::guest
