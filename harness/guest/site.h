#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "guest/layer.h"
#include "guest/link.h"
#include "guest/machine.h"
#include "record/job.h"

namespace patlab::guest {

// Anywhere that an agent runs: the guest or this machine. It is started when first needed.
class Site : public Machine {
 public:
  struct Outcome {
    int status = 0;        // The program's, as a shell gives it.
    std::int64_t pid = 0;  // The program's, or the one attached to.
    bool timed_out = false;
    bool disturbed = false;
  };

  record::Take take(const record::Job& job, const std::filesystem::path& trace_dir) override;

  // `on_start` is called once the tracers run. Ctrl-C after that ends the errand and keeps the recording.
  Outcome run(const record::Errand& errand, const std::filesystem::path& trace_dir,
              const std::function<void()>& on_start = {});

  // Runs the errand's program on a terminal of the guest's, with its output on ours. `speak` passes on what
  // happens at `keyboard_fd`, in the messages that agent/prompt.h describes.
  Outcome attend(const record::Errand& errand, int keyboard_fd,
                 const std::function<std::optional<Json>()>& speak);

  // Copies the files below one of the guest's folders to `place()`. Without any it does not ask, and returns
  // false.
  bool fetch(const std::filesystem::path& guest_folder, const std::function<std::filesystem::path()>& place);

 protected:
  virtual std::unique_ptr<Link> start() = 0;

  // "kvm" or "tcg" for a guest, and nothing for this machine.
  virtual std::optional<std::string> accelerator() const = 0;

  // The folders on this machine that hold the site's files, first match first.
  virtual std::vector<std::filesystem::path> roots() const = 0;

  // Derived classes call it before they remove what the agent uses.
  void stop() { link_.reset(); }

 private:
  // Completes the folder if the result has a recording. Adds "host_delay_share" to the result.
  Json ask(const Json& request, Link::Exchange exchange);

  std::unique_ptr<Link> link_;
};

// A guest that also has the files that `furnish` adds.
std::unique_ptr<Site> open_guest_site(const GuestOptions& options,
                                      const std::function<void(Layer&)>& furnish);

// This machine, for recording only.
std::unique_ptr<Site> open_own_site();

}  // namespace patlab::guest
