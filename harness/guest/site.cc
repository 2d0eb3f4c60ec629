#include "guest/site.h"

#include "base/files.h"
#include "base/json.h"
#include "guest/virtual_cpus.h"
#include "record/binaries.h"

namespace patlab::guest {
namespace fs = std::filesystem;
namespace {

// An idle host keeps a virtual CPU waiting for a few hundredths of the time, behind QEMU's other threads.
constexpr double kDisturbingShare = 0.15;

// For what the agent does around a workload: starting and stopping tracers, and undoing changes.
constexpr Nanos kAgentTime = 90 * kSecond;
// The same around a user's command, whose recording may be far larger.
constexpr Nanos kErrandTime = 900 * kSecond;

}  // namespace

Json Site::ask(const Json& request, Link::Exchange exchange) {
  if (!link_) link_ = start();
  std::optional<HostDelay> delay;
  if (accelerator()) delay.emplace(link_->pid());
  exchange.on_window = [&, also = exchange.on_window](bool open) {
    if (delay) open ? delay->begin() : delay->end();
    if (also) also(open);
  };
  Json result = link_->ask(request, exchange);
  if (result.contains("error")) fail("{}", result["error"].get<std::string>());
  result["host_delay_share"] = delay ? delay->share() : 0.0;
  if (result.contains("recording")) {
    Json& recording = result["recording"];
    recording["accelerator"] = accelerator().value_or("none");
    recording["machine"] = description();
    recording["host_delay_share"] = result["host_delay_share"];
    write_file(exchange.folder / "recording.json", json_document(recording));
    record::collect_binaries(exchange.folder, roots(), accelerator().has_value());
  }
  // The captures of an adaptive run are recordings that share its symbols.
  for (const std::string capture : result.value("captures", Json::array())) {
    const fs::path recording = exchange.folder / fs::path(capture).filename() / "during";
    fs::create_directory_symlink("../../symbols", recording / "symbols");
    record::collect_binaries(recording, roots(), accelerator().has_value());
  }
  return result;
}

record::Take Site::take(const record::Job& job, const fs::path& trace_dir) {
  try {
    fs::create_directories(trace_dir);
    const Json result =
        ask({{"job", job}}, {.folder = trace_dir, .deadline = Deadline(job.deadline + kAgentTime)});
    if (result.contains("skip")) return {.status = record::Take::kSkipped, .reason = result["skip"]};
    const double share = result["host_delay_share"];
    return {.status = record::Take::kDone,
            .truth_json = json_line(result.at("truth")),
            .disturbed = share > kDisturbingShare,
            .host_delay_share = share};
  } catch (const std::runtime_error& error) {
    stop();
    return {.status = record::Take::kBroken, .reason = error.what()};
  }
}

Site::Outcome Site::run(const record::Errand& errand, const fs::path& trace_dir,
                        const std::function<void()>& on_start) {
  Json request = {{"errand", errand}};
  // On this machine the agent writes straight to the folder.
  if (!accelerator()) request["folder"] = fs::absolute(trace_dir).string();
  // A guest whose tracer hangs still sends its heartbeat.
  const bool bounded = accelerator().has_value() && errand.duration > 0;
  const Deadline deadline = bounded ? Deadline(errand.duration + kErrandTime) : Deadline::never();
  const Json result = ask(request, {.folder = trace_dir,
                                    .deadline = deadline,
                                    .on_window =
                                        [&](bool open) {
                                          if (open && on_start) on_start();
                                        },
                                    .ctrl_c_ends_window = true});
  return {.status = result.at("status"),
          .pid = result.at("pid"),
          .timed_out = result.at("timed_out"),
          .disturbed = result["host_delay_share"] > kDisturbingShare};
}

Site::Outcome Site::attend(const record::Errand& errand, int keyboard_fd,
                           const std::function<std::optional<Json>()>& speak) {
  const Json result = ask({{"prompt", errand}}, {.speak = speak, .input_fd = keyboard_fd});
  return {.status = result.at("status"), .timed_out = result.at("timed_out")};
}

bool Site::fetch(const fs::path& guest_folder, const std::function<fs::path()>& place) {
  if (ask({{"count_files", guest_folder.string()}}, {}).at("files") == 0) return false;
  ask({{"fetch", guest_folder.string()}}, {.folder = place()});
  return true;
}

}  // namespace patlab::guest
