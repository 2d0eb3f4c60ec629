#include <unistd.h>

#include <climits>

#include "analysis/execution.h"
#include "base/files.h"
#include "base/json.h"
#include "cli/guest_input.h"
#include "cli/option_tools.h"
#include "cli/output_folder.h"
#include "cli/threshold_options.h"
#include "cli/tracing_plan.h"
#include "detect/diagnosis_json.h"
#include "record/counters.h"
#include "record/plain_commands.h"
#include "report/blame.h"
#include "report/findings.h"

namespace patlab::cli {
namespace {

bool has_preload(std::int64_t pid) {
  const std::string maps = fmt::format("/proc/{}/maps", pid);
  return access(maps.c_str(), R_OK) == 0 &&
         read_file(maps).find("/libpatlab-preload.so") != std::string::npos;
}

class Record final : public Command {
 public:
  Options options() override {
    return join(
        {{{"COMMAND", &command_, "What to run, after --"},
          {"--pid", &pid_, "Record until this process ends, and show its findings", "PID"},
          {"--all", &all_, "Record the whole machine"},
          {"--duration", &seconds_, "Stop after this long. Ctrl-C stops sooner", "SECONDS"},
          {"--snapshot", &snapshot_, "Keep only the newest events, and save them on stopping"},
          {"--out", &out_, "Keep the recording in this new folder. Default: one under runs/", "DIR"},
          {"--packets", &packets_, "Also record network packets, for critical-path"},
          {"--patterns", &patterns_, "Record only what these detectors need", "A,B"},
          {"--syscalls", &syscalls_, "Also record every system call"},
          {"--waits", &waits_, "Also record these kinds of waits with their stacks, for blame", "A,B", false,
           wait_choices()},
          {"--plan", &plan_, "Record only what this plan of blame's names", "FILE"},
          {"--preload", &preload_, "Trace the command's locks and allocations. On with --vm"},
          {"--no-preload", &no_preload_, "With --vm, leave them out"},
          {.name = "--print",
           .target = &print_,
           .help = "Only print plain commands for these tracers",
           .choices = {"lttng+perf", "perf"}},
          {"--counters", &counters_, "Count branch, cache and TLB misses instead. Runs the command twice"},
          {"--vm", &vm_, "Run the command in a throwaway guest"}},
         guest_.options(),
         thresholds_.options(),
         {json_option(json_)}});
  }

  int run() override {
    check_usage();
    if (counters_) return count();
    record::Errand errand = describe_errand();
    if (!print_.empty()) {
      print(record::plain_commands(errand, print_ != "perf", out_.empty() ? "recording" : out_));
      return kDone;
    }
    const detect::Settings settings = thresholds_.settings();
    const OutputFolder folder(out_, "record");
    const auto outcome =
        (vm_ ? guest_.open(errand) : guest::open_own_site())->run(errand, folder.path(), [&] {
          report_step(snapshot_ ? "recording into a ring; Ctrl-C saves it" : "recording; Ctrl-C stops");
        });
    if (outcome.timed_out && !command_.empty()) {
      report_step(fmt::format("the command was ended after {}", format_duration(errand.duration)));
    } else if (outcome.status != 0) {
      report_step(fmt::format("the command exited with status {}", outcome.status));
    }
    if (outcome.disturbed) report_step("the host was busy and stalled the guest, which shows as latency");
    report_step("the recording is in " + folder.path().string());
    if (plan_.empty()) {
      show_findings(folder.path(), settings, outcome.status);
    } else {
      show_suspects(folder.path(), outcome.status);
    }
    return kDone;
  }

 private:
  int count() const {
    const detect::Settings settings = thresholds_.settings();
    for (const std::string& name : patterns_) detect::find_pattern(name);
    const OutputFolder folder(out_, "record");
    const Exit exit = record::record_counters(command_, folder.path(), json_ ? 2 : 1);
    if (!exit.ok()) report_step("the command " + exit.text());
    report_step("the recording is in " + folder.path().string());
    show_findings(folder.path(), settings, exit.shell_status());
    return kDone;
  }

  void check_usage() const {
    const int subjects = int{!command_.empty()} + int{pid_.has_value()} + int{all_};
    if (subjects > 1 || (subjects == 0 && !snapshot_))
      fail("record takes one of: -- COMMAND, --pid PID, --all");
    if (counters_ &&
        (command_.empty() || vm_ || snapshot_ || preload_ || syscalls_ || seconds_ || !print_.empty())) {
      fail(
          "--counters takes a command, and none of --vm, --snapshot, --preload, --syscalls, --duration and "
          "--print");
    }
    if (counters_ && !waits_.empty()) fail("--counters records no waits");
    if (!plan_.empty() &&
        (counters_ || syscalls_ || preload_ || !patterns_.empty() || !waits_.empty() || !print_.empty()))
      fail("--plan goes without --patterns, --syscalls, --waits, --preload, --counters and --print");
    if (pid_ && (*pid_ < 1 || *pid_ > INT_MAX)) fail("--pid: {} is no process id", *pid_);
    if (packets_ && (counters_ || !plan_.empty())) fail("--packets goes without --counters and --plan");
    if ((vm_ || preload_) && command_.empty()) fail("{} needs a command", vm_ ? "--vm" : "--preload");
    if (!vm_) guest_.refuse_any();
    if (preload_ && no_preload_) fail("--preload and --no-preload contradict each other");
    if (!print_.empty() && (vm_ || preload_))
      fail("--print is for a machine without patlab, so without --vm or --preload");
    if (!vm_ && print_.empty() && !command_.empty() && !find_program(command_[0]))
      fail("{}: no such program", command_[0]);
  }

  record::Errand describe_errand() const {
    std::vector<model::Probe> probes = detect::probes_for(patterns_);
    if (packets_) std::ranges::copy(analysis::execution_probes(), std::back_inserter(probes));
    if (syscalls_) probes.push_back({.kind = model::Probe::Kind::kSyscall, .name = "*"});
    if (!waits_.empty())
      std::ranges::copy(analysis::wait_probes(choose_waits(waits_)), std::back_inserter(probes));
    record::Plan plan = plan_.empty() ? record::Plan(probes) : read_tracing_plan(plan_);
    const bool preload = (preload_ || (vm_ && !no_preload_)) && !plan.user_events.empty();
    // Enabled events that nothing can emit would let a blind detector call itself quiet.
    if (!preload && !(pid_ && has_preload(*pid_))) plan.user_events.clear();
    const Nanos usual = vm_ ? kLongestGuestRun : 0;
    return {.argv = command_,
            .plan = plan,
            .preload = preload,
            .snapshot = snapshot_,
            .output_fd = json_ ? 2 : 1,
            .pid = pid_.value_or(0),
            .duration = seconds_ ? positive_seconds(*seconds_, "--duration") : usual};
  }

  void show_findings(const std::filesystem::path& folder, const detect::Settings& settings,
                     int status) const {
    detect::Diagnosis diagnosis = detect::diagnose(trace::Trace::open({folder}), settings, patterns_);
    if (pid_) {
      detect::keep_findings_about(diagnosis,
                                  [&](const Party& party) { return party.pid == pid_ || party.tid == pid_; });
    }
    show(report::diagnosis_text(diagnosis), diagnosis, folder, status);
  }

  void show_suspects(const std::filesystem::path& folder, int status) const {
    constexpr std::size_t kShown = 10;
    const Json recording = read_json(folder / "recording.json");
    for (const Json& name : recording.at("left_out"))
      report_step("could not trace " + name.get<std::string>());
    model::Waits::Choice choice;
    if (pid_)
      choice.keeps = [this](const model::Thread& thread, std::string_view) {
        return thread.process() == pid_;
      };
    const analysis::Blame blame = analysis::blame(trace::Trace::open({folder}), choice);
    show(report::suspects_text(blame, kShown), report::blame_json(blame), folder, status);
  }

  void show(const std::string& text, Json result, const std::filesystem::path& folder, int status) const {
    if (!json_) return print(text);
    result["recording"] = folder.string();
    if (!command_.empty()) result["command_status"] = status;
    print(json_document(result));
  }

  std::vector<std::string> command_;
  std::optional<std::int64_t> pid_;
  std::optional<double> seconds_;
  std::vector<std::string> patterns_;
  std::vector<std::string> waits_;
  std::string plan_;
  std::string out_;
  std::string print_;
  bool all_ = false;
  bool snapshot_ = false;
  bool syscalls_ = false;
  bool packets_ = false;
  bool preload_ = false;
  bool no_preload_ = false;
  bool vm_ = false;
  bool counters_ = false;
  bool json_ = false;
  GuestInput guest_;
  ThresholdOptions thresholds_;
};

const Registration<Record> kCommand("record",
                                    "Trace your own command, process or machine, and show the findings");

}  // namespace
}  // namespace patlab::cli
