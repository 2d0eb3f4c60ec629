#include "agent/case.h"

#include <absl/strings/str_join.h>
#include <unistd.h>

#include "agent/adapter.h"
#include "agent/changes.h"
#include "agent/kernel_log.h"
#include "agent/pen.h"
#include "analysis/adapt_summary.h"
#include "base/files.h"
#include "base/json.h"
#include "record/workload.h"

namespace patlab::agent {
namespace {

// Where a case's time goes.
class Laps {
 public:
  void end(const char* step) {
    const Nanos began = std::exchange(last_, monotonic_now());
    steps_[step] = (last_ - began) / kMillisecond;
  }
  const Json& json() const { return steps_; }

 private:
  Nanos last_ = monotonic_now();
  Json steps_;
};

bool can_use(const record::Abilities& abilities, const std::string& tracer) {
  if (tracer == "lttng-kernel") return !abilities.lttng_tracepoints.empty();
  return tracer == "lttng-ust" ? abilities.lttng_user : abilities.perf;
}

std::optional<std::string> unmet_need(Post& post, const record::Job& job, Changes& changes) {
  if (const long cpus = sysconf(_SC_NPROCESSORS_ONLN); cpus < job.min_cpus) {
    return fmt::format("needs {} CPUs, and the machine has {}", job.min_cpus, cpus);
  }
  for (const std::string& tracer : job.tracers) {
    if (!can_use(post.tracers().abilities(), tracer)) return fmt::format("needs the tracer {}", tracer);
  }
  for (const std::string& program : job.programs) {
    if (!find_program(program)) return fmt::format("needs the program {}", program);
  }
  for (const std::string& module : job.modules) {
    if (!changes.load_module(module, post.module_dir()))
      return fmt::format("needs the kernel module {}", module);
  }
  return std::nullopt;
}

Json induce(Post& post, const record::Job& job, const Pen& pen, Changes& changes, Laps& laps) {
  if (const auto need = unmet_need(post, job, changes)) return {{"skip", *need}};
  const ScratchDir folder(kScratchParent);
  record::Settings settings = post.settings();
  if (job.small_buffers) settings.buffers = {.lttng_subbuffers = 2, .lttng_subbuffer_kb = 4, .perf_kb = 4};
  laps.end("modules");
  const auto recorder = job.plan == record::Plan() ? nullptr : post.arm(job.plan, settings, folder.path());
  std::optional<Adapter> adapter;
  if (recorder && !job.adaptation_json.empty())
    adapter.emplace(post, job.adaptation_json, 0, folder.path() / analysis::kAdaptiveFolder, nullptr);
  laps.end("arm");
  const ScratchDir work_folder(kScratchParent);
  Launch launch{.argv = {companion("work")},
                .environment = {{"PATLAB_DISPOSABLE", "1"}},
                .directory = work_folder.path(),
                .prepare = [&] { return pen.enter() && become_ordinary(); }};
  add_preload(launch.environment);
  const auto open_window = [&] {
    laps.end("set_up");
    const std::scoped_lock lock(post.tracer_lock());
    if (recorder) recorder->start();
    laps.end("start");
    post.channel().send({{"window", "open"}});
  };
  const auto close_window = [&] {
    post.channel().send({{"window", "closed"}});
    laps.end("window");
    if (adapter) adapter->stop();
    const std::scoped_lock lock(post.tracer_lock());
    if (recorder) recorder->stop();
    laps.end("stop");
  };
  // patlab says nothing during a case, so its channel becomes readable only by closing.
  Json result = record::run_workload(launch, job,
                                     {.on_undo = [&](const Json& undo) { changes.add(undo); },
                                      .on_ready = open_window,
                                      .on_done = close_window,
                                      .cancel_fd = post.channel().stream().fd()});
  if (result.contains("skip") || !recorder) return result;
  if (adapter) adapter->finish();
  pen.clear();
  laps.end("tear_down");
  result["recording"] = recorder->finish();
  laps.end("flush");
  post.channel().send_files(folder.path());
  post.send_kernel_symbols();
  laps.end("send");
  return result;
}

}  // namespace

Json run_case(Post& post, const record::Job& job) {
  if (post.place() == Post::Place::kOwn) fail("workloads do not run on this machine");
  Laps laps;
  KernelLog log;
  const Pen pen;
  Changes changes;
  Json result;
  std::vector<std::string> faults;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      faults.emplace_back(error.what());
    }
  };
  attempt([&] { result = induce(post, job, pen, changes, laps); });
  attempt([&] { pen.clear(); });
  // A workload announces each undo before the change, so one that stopped early may not have made it.
  const bool completed = result.contains("truth");
  for (const std::string& failure : changes.revert()) {
    if (completed) faults.push_back("the machine was not restored: " + failure);
  }
  if (const std::string fault = first_kernel_fault(log.read()); !fault.empty()) {
    faults.push_back("the kernel reported a fault:\n" + fault);
  }
  if (!faults.empty()) return {{"error", absl::StrJoin(faults, "\n")}};
  laps.end("restore");
  if (result.contains("recording")) result["recording"]["steps_ms"] = laps.json();
  return result;
}

}  // namespace patlab::agent
