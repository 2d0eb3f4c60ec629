#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "record/channel.h"
#include "record/recorder.h"

namespace patlab::agent {

// Where the agent works, and what it keeps between requests.
class Post {
 public:
  enum class Place {
    kGuest,       // patlab's own guest.
    kDisposable,  // A machine whose owner allows harm.
    kOwn,         // The user's machine, on which only tracers are started.
  };

  Post(Place place, Stream channel, std::filesystem::path module_dir);

  Place place() const { return place_; }
  record::Channel& channel() { return channel_; }
  const std::filesystem::path& module_dir() const { return module_dir_; }
  record::Settings settings() const;

  record::Tracers& tracers();
  // LTTng's library has one connection, so threads that may use it at once take turns.
  std::mutex& tracer_lock() { return tracer_lock_; }

  // A recording that is ready to start.
  std::unique_ptr<record::Recorder> arm(const record::Plan& plan, const record::Settings& settings,
                                        const std::filesystem::path& folder);

  // Sends the kernel's symbols as {"kallsyms": KEY}, with their text the first time.
  void send_kernel_symbols();

 private:
  Place place_;
  record::Channel channel_;
  std::filesystem::path module_dir_;
  std::optional<record::Tracers> tracers_;  // Started when first needed.
  std::mutex tracer_lock_;
  std::set<std::string> symbols_sent_;
};

// A file that is installed beside the agent.
std::filesystem::path companion(const char* name);

// Adds the preload library to a program's environment, if it was built.
void add_preload(std::map<std::string, std::string>& environment);

// Memory-backed, so that writing a trace causes no disk traffic.
inline constexpr const char* kScratchParent = "/dev/shm";

// For Launch::prepare where harm is expected. Children get the agent's protection from the OOM killer but not
// its priority: tracers take both, and workloads neither.
bool become_urgent();
bool become_ordinary();

}  // namespace patlab::agent
