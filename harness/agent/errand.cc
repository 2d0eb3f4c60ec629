#include "agent/errand.h"

#include <unistd.h>

#include <array>
#include <csignal>

#include "agent/adapter.h"
#include "agent/changes.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"

namespace patlab::agent {
namespace fs = std::filesystem;
namespace {

constexpr Nanos kGrace = 3 * kSecond;

// The user's program. In the guest its output is kept and sent on in batches: relaying each write would put
// the agent's own work all through the trace.
class Program {
 public:
  Program(Post& post, const record::Errand& errand) : post_(post), output_fd_(errand.output_fd) {
    Launch launch{.argv = errand.argv, .environment = errand.environment, .directory = errand.directory};
    if (errand.preload) add_preload(launch.environment);
    if (post.place() == Post::Place::kGuest) {
      fs::create_directories(errand.directory);
      launch.fds = {{1, outputs_[0].fd()}, {2, outputs_[1].fd()}};
      launch.environment.emplace("PATLAB_DISPOSABLE", "1");
      launch.prepare = become_ordinary;
    } else {
      launch.fds = {{0, 0}, {1, errand.output_fd}, {2, 2}};
      launch.foreground = true;
    }
    process_.emplace(launch);
  }

  Process& process() { return *process_; }

  void relay_output() {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      std::array<char, 1 << 16> block;
      while (const auto size =
                 checked(pread(outputs_[i].fd(), block.data(), block.size(), sent_[i]), "output")) {
        post_.channel().send({{"output", i == 0 ? output_fd_ : 2}}, std::string_view(block.data(), size));
        sent_[i] += size;
      }
    }
  }

 private:
  Post& post_;
  int output_fd_;
  std::array<Capture, 2> outputs_;
  std::array<off_t, 2> sent_{};
  std::optional<Process> process_;
};

enum class End { kStopped, kByItself, kTimedOut };

// A message from patlab stops the wait, and so does `trouble_fd`.
End wait_for_end(Post& post, const Deadline& deadline, int end_fd, int trouble_fd, Program* program) {
  const std::array fds = {post.channel().stream().fd(), trouble_fd, end_fd};
  if (post.channel().stream().has_buffered()) return End::kStopped;
  const Nanos slice = post.place() == Post::Place::kGuest ? kSecond : deadline.left();
  while (true) {
    if (const auto ready = wait_readable(fds, Deadline(std::min(deadline.left(), slice))))
      return *ready == fds.size() - 1 ? End::kByItself : End::kStopped;
    if (deadline.left() == 0) return End::kTimedOut;
    if (program != nullptr) program->relay_output();
  }
}

}  // namespace

Json run_errand(Post& post, const record::Errand& errand, const fs::path& folder) {
  Changes changes;
  for (const std::string& module : errand.modules) {
    if (post.place() != Post::Place::kGuest) fail("modules are loaded only in the guest");
    if (!changes.load_module(module, post.module_dir())) fail("the guest has no kernel module {}", module);
  }
  const Fd attached = errand.pid != 0 ? watch_process(static_cast<pid_t>(errand.pid)) : Fd();
  if (errand.pid != 0 && !attached) fail_errno("process {}", errand.pid);

  std::optional<ScratchDir> scratch;
  const bool writes = errand.plan || !errand.adaptation_json.empty();
  const fs::path output = writes && folder.empty() ? scratch.emplace(kScratchParent).path() : folder;
  std::unique_ptr<record::Recorder> recorder;
  if (errand.plan) {
    record::Settings settings = post.settings();
    settings.ring = errand.snapshot;
    recorder = post.arm(*errand.plan, settings, output);
    recorder->start();
  }
  std::optional<Adapter> adapter;
  if (!errand.adaptation_json.empty()) {
    adapter.emplace(post, errand.adaptation_json, errand.pid, output, [&](const std::string& news) {
      post.channel().send({{"output", 2}}, fmt::format("patlab: {}\n", printable(news)));
    });
  }
  post.channel().send({{"window", "open"}});
  const Deadline deadline = errand.duration > 0 ? Deadline(errand.duration) : Deadline::never();
  std::optional<Program> program;
  End end = End::kByItself;
  for (std::int64_t run = 0; run < (adapter ? adapter->runs() : 1) && end == End::kByItself; ++run) {
    if (program) program->relay_output();
    if (!errand.argv.empty()) program.emplace(post, errand);
    end = wait_for_end(post, deadline, program ? program->process().end_fd() : attached.get(),
                       adapter ? adapter->trouble_fd() : -1, program ? &*program : nullptr);
  }
  post.channel().send({{"window", "closed"}});
  if (recorder) recorder->stop();
  if (adapter) adapter->stop();

  Json result = {{"status", 0}, {"pid", errand.pid}, {"timed_out", end == End::kTimedOut}};
  if (program) {
    program->process().stop(SIGTERM, kGrace);
    program->relay_output();
    result["status"] = program->process().wait(Deadline(kGrace)).shell_status();
    result["pid"] = program->process().pid();
  }
  if (recorder) result["recording"] = recorder->finish();
  const std::vector<std::string> captures = adapter ? adapter->finish() : std::vector<std::string>();
  result["captures"] = captures;
  if (scratch) post.channel().send_files(scratch->path());
  if (recorder || !captures.empty()) post.send_kernel_symbols();
  return result;
}

}  // namespace patlab::agent
