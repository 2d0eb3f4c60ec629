#include "record/counters.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>
#include <iostream>

#include "base/files.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "record/counter_passes.h"
#include "record/description.h"
#include "record/requirements.h"
#include "record/workload.h"

namespace patlab::record {
namespace {

namespace fs = std::filesystem;

// perf takes 4000 samples a second, so it needs a longer run than Cachegrind, which sees every instruction.
constexpr int kRoundsForPerf = 50;

CounterTool choose_tool() {
  std::string obstacle;
  for (const CounterPass& pass : kCounterPasses) {
    if (obstacle.empty()) obstacle = perf_self_test(pass);
  }
  if (obstacle.empty()) return {CounterTool::kPerf, "counted by perf with the CPU's own counters"};
  if (find_program("valgrind"))
    return {CounterTool::kCachegrind, "simulated by Cachegrind, since " + obstacle};
  return {CounterTool::kNone, obstacle + ", and valgrind is not installed"};
}

// `rounds` is described at workloads::run_trial.
Json run_inducer(std::vector<std::string> tool, Job job, int rounds, const WorkloadHooks& hooks = {}) {
  job.parameters["rounds"] = rounds;
  // Totals have no timeline.
  job.parameters["lead_ms"] = job.parameters["duration_ms"] = job.parameters["tail_ms"] = 0;
  // Cachegrind copies the command line, which should not tell where patlab is installed.
  tool.push_back(tool.empty() ? own_program("work") : "./work");
  return run_workload({.argv = std::move(tool), .directory = resource_dir()}, job, hooks);
}

Fd new_fifo(const fs::path& path) {
  checked(mkfifo(path.c_str(), 0600), path.string());
  return Fd::open(path, O_RDWR);
}

// Counts only while the window is open, which leaves the set-up out.
Json count_with_perf(const CounterPass& pass, const Job& job, const fs::path& folder) {
  const ScratchDir scratch;
  const Fd control = new_fifo(scratch.path() / "control");
  Stream answers(new_fifo(scratch.path() / "answers"), "perf");
  const auto order = [&](std::string_view command) {
    write_all(control.get(), command, "perf");
    answers.read_line(Deadline(job.deadline));
  };
  std::vector<std::string> argv = perf_command(pass, folder);
  argv.insert(
      argv.end(),
      {"--delay=-1", fmt::format("--control=fifo:{0}/control,{0}/answers", scratch.path().string()), "--"});
  return run_inducer(argv, job, kRoundsForPerf,
                     {.on_ready = [&] { order("enable\n"); }, .on_done = [&] { order("disable\n"); }});
}

// Valgrind's messages matter only if it wrote no counts.
void check_cachegrind_output(const CounterPass& pass, const fs::path& folder) {
  bool counted = false;
  std::string log;
  const std::vector<fs::path> files(fs::directory_iterator(folder), fs::directory_iterator{});
  for (const fs::path& file : files) {
    if (!file.filename().string().starts_with(pass.name)) continue;
    if (file.extension() == ".log") {
      log += read_file(file);
      fs::remove(file);
    } else {
      counted = true;
    }
  }
  if (!counted) fail("Cachegrind wrote no counts:\n{}", last_lines(log, 10));
}

// Returns the answer of the last pass, so that a pid in it is the one beside the TLB's counts.
Json count_inducer(const Job& job, const fs::path& folder) {
  Json answer;
  if (counter_tool().kind == CounterTool::kPerf) {
    for (const CounterPass& pass : kCounterPasses) answer = count_with_perf(pass, job, folder);
    return answer;
  }
  // Simulated caches are private, so the passes cannot disturb each other.
  std::vector<std::future<Json>> passes;
  passes.reserve(kCounterPasses.size());
  for (const CounterPass& pass : kCounterPasses) {
    passes.push_back(std::async(std::launch::async,
                                [&] { return run_inducer(cachegrind_command(pass, folder), job, 1); }));
  }
  for (auto& pass : passes) answer = pass.get();
  for (const CounterPass& pass : kCounterPasses) check_cachegrind_output(pass, folder);
  return answer;
}

void write_description(const fs::path& folder) {
  const bool simulated = counter_tool().kind == CounterTool::kCachegrind;
  Json passes = Json::array();
  for (const CounterPass& pass : kCounterPasses) {
    const auto& [code, data, last] = pass.geometry;
    passes.push_back(simulated ? Json{{"name", pass.name}, {"I1", code}, {"D1", data}, {"LL", last}}
                               : Json{{"name", pass.name}, {"events", pass.perf_events}});
  }
  write_file(folder / "recording.json",
             json_document(describe_recording({{"tracers", Json::array({simulated ? "cachegrind" : "perf"})},
                                               {"counters", simulated ? "simulated" : "hardware"},
                                               {"passes", passes}})));
}

}  // namespace

const CounterTool& counter_tool() {
  static const CounterTool kTool = choose_tool();
  return kTool;
}

Take take_counters(const Job& job, const fs::path& trace_dir) {
  if (counter_tool().kind == CounterTool::kNone) return {Take::kSkipped, counter_tool().summary};
  try {
    const Json timed = run_inducer({}, job, 0);
    if (timed.contains("skip")) return {Take::kSkipped, timed["skip"]};
    fs::create_directories(trace_dir);
    Json counted = count_inducer(job, trace_dir);
    if (counted.contains("skip")) return {Take::kSkipped, counted["skip"]};
    counted["truth"]["witness"] = timed["truth"]["witness"];
    write_description(trace_dir);
    return {.status = Take::kDone, .truth_json = json_line(counted["truth"])};
  } catch (const Error& error) {
    return {Take::kBroken, error.what()};
  }
}

Take time_inducer(const Job& job) {
  const Json timed = run_inducer({}, job, 0);
  if (timed.contains("skip")) return {Take::kSkipped, timed["skip"]};
  return {.status = Take::kDone, .truth_json = json_line(timed["truth"])};
}

Exit record_counters(const std::vector<std::string>& command, const fs::path& trace_dir, int output_fd) {
  const CounterTool& tool = counter_tool();
  if (tool.kind == CounterTool::kNone) fail("cannot count: {}", tool.summary);
  catch_interrupts();
  fs::create_directories(trace_dir);
  Exit exit;
  for (const CounterPass& pass : kCounterPasses) {
    std::cerr << fmt::format("run {} of {}, {}\n", &pass - kCounterPasses.data() + 1, kCounterPasses.size(),
                             tool.summary);
    const bool simulated = tool.kind == CounterTool::kCachegrind;
    Launch launch{.argv = simulated ? cachegrind_command(pass, trace_dir) : perf_command(pass, trace_dir),
                  .fds = {{0, STDIN_FILENO}, {1, output_fd}, {2, STDERR_FILENO}},
                  .foreground = true};
    if (!simulated) launch.argv.emplace_back("--");
    launch.argv.insert(launch.argv.end(), command.begin(), command.end());
    exit = Process(launch).wait(Deadline::never());
    if (simulated) check_cachegrind_output(pass, trace_dir);
    // What failed once is not run again.
    if (!exit.ok()) break;
  }
  write_description(trace_dir);
  return exit;
}

}  // namespace patlab::record
