#include "report/adapt.h"

#include <unistd.h>

#include <algorithm>
#include <climits>

#include "analysis/adapt_profile_file.h"
#include "base/files.h"
#include "base/json.h"
#include "cli/adapt_options.h"
#include "cli/guest_input.h"
#include "cli/option_tools.h"
#include "cli/output_folder.h"
#include "cli/threshold_options.h"
#include "cli/trace_input.h"
#include "cli/tracing_plan.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kPeriodsToLearn = 40;

class Adapt final : public Command {
 public:
  Options options() override {
    return join(
        {{{"ACTION",
           &action_,
           "learn a profile, run under it, or replay a recording",
           "",
           true,
           {"learn", "run", "replay"}},
          {"WHAT", &words_, "A command, after --. learn also takes traces; replay takes a run or a trace"},
          {"--profile", &profile_,
           "What to follow. learn writes it (profile.toml). Without one, run learns first", "FILE"},
          {"--pid", &pids_, "Follow this process and its children; in a trace, only this process", "PID"},
          {"--out", &out_,
           "Keep the decisions and captures in this new folder. For run, by default one under runs/", "DIR"},
          {"--plan", &plan_, "Follow the functions in this plan of blame's, and capture what it names",
           "FILE"}},
         run_options(),
         live_options(),
         trace_options(),
         learning_.options(),
         rules_.options(),
         {{"--runs", &runs_, "learn: run the command so many times (1)", "N"}, json_option(json_)}});
  }

  int run() override {
    if (action_ != "run") refuse_given(run_options(), "is for adapt run");
    if (action_ != "learn" && runs_) fail("--runs is for adapt learn");
    action_ == "learn" ? learn() : action_ == "run" ? follow() : replay();
    return kDone;
  }

 private:
  Options run_options() {
    return join(
        {{{"--learn", &learn_seconds_, "run: without a profile, learn for this long (40 periods)", "SECONDS"},
          {"--watch-only", &watch_only_, "run: decide and log, but switch nothing. Needs no LTTng"},
          {"--ring-kb", &ring_kb_, "run: each CPU's ring (2 for each millisecond of the period)", "KB"}},
         thresholds_.options()});
  }
  Options live_options() {
    return join({{{"--duration", &seconds_, "Stop after this long. Ctrl-C stops sooner", "SECONDS"},
                  {"--vm", &vm_, "Run the command in a throwaway guest"}},
                 guest_.options()});
  }
  Options trace_options() { return without(input_.options(), {"TRACE", "--pid", "--json"}); }

  // A trace exists and is no program.
  bool names_traces() const {
    return !words_.empty() && !vm_ && fs::exists(words_[0]) &&
           !find_program(fs::absolute(words_[0]).native());
  }

  analysis::CallTimer::Keeps narrowing() {
    input_.pids = pids_;
    if (!input_.narrows_threads()) return {};
    return [this](std::int64_t tid, std::int64_t pid, std::string_view comm) {
      return input_.keeps(tid, pid, comm);
    };
  }

  record::Adaptation describe_learning() const {
    record::Adaptation adaptation{.profile = learning_.blank_profile(), .cutoff = learning_.cutoff()};
    if (plan_.empty()) return adaptation;
    adaptation.capture = read_tracing_plan(plan_);
    for (const record::Plan::Function& function : adaptation.capture->functions)
      adaptation.cutoff.functions.push_back(function.name);
    return adaptation;
  }

  record::Errand describe_errand(const record::Adaptation& adaptation) {
    refuse_given(trace_options(), "is for traces");
    if (pids_.size() + (words_.empty() ? 0 : 1) != 1)
      fail("adapt {} takes one of: -- COMMAND, --pid PID", action_);
    if (!pids_.empty() && (pids_[0] < 1 || pids_[0] > INT_MAX)) fail("--pid: {} is no process id", pids_[0]);
    if ((vm_ || runs_) && words_.empty()) fail("{} needs a command", vm_ ? "--vm" : "--runs");
    if (!vm_) guest_.refuse_any();
    if (!vm_ && !words_.empty() && !find_program(words_[0]))
      fail("{}: no such program{}", words_[0], action_ == "learn" ? " or trace" : "");
    const Nanos usual = vm_ ? kLongestGuestRun : 0;
    return {.argv = words_,
            .output_fd = json_ ? 2 : 1,
            .pid = pids_.empty() ? 0 : pids_[0],
            .duration = seconds_ ? positive_seconds(*seconds_, "--duration") : usual,
            .adaptation_json = json_line(adaptation)};
  }

  int perform(record::Errand errand, const fs::path& folder, const char* doing) const {
    const auto outcome = (vm_ ? guest_.open(errand) : guest::open_own_site())->run(errand, folder, [&] {
      report_step(fmt::format("{}; Ctrl-C stops", doing));
    });
    if (outcome.status != 0 && !outcome.timed_out)
      report_step(fmt::format("the command exited with status {}", outcome.status));
    if (outcome.disturbed) report_step("the host was busy and stalled the guest, which shows as latency");
    return outcome.status;
  }

  void learn() {
    refuse_given(rules_.options(), "is for adapt run and adapt replay");
    if (!out_.empty()) fail("adapt learn writes to --profile FILE, and takes no --out");
    const fs::path file = profile_.empty() ? record::kProfileName : profile_;
    if (fs::exists(file))
      fail("{}: exists, and may have been edited; remove it, or name another --profile", file.string());
    if (access(fs::absolute(file).parent_path().c_str(), W_OK) != 0) fail_errno("{}", file.string());
    record::Adaptation adaptation = describe_learning();
    adaptation.capture.reset();
    adaptation.runs = in_range<std::int64_t>(runs_, 1, 1, 10'000, "--runs");
    const analysis::Profile profile = names_traces() ? learn_from_traces(adaptation) : learn_live(adaptation);
    write_file(file, profile_text(profile));
    report_step("the profile is in " + file.string());
    print(json_ ? json_document(profile) : report::learned_text(profile));
  }

  analysis::Profile learn_live(const record::Adaptation& adaptation) {
    const ScratchDir scratch;
    perform(describe_errand(adaptation), scratch.path(), "learning");
    return analysis::read_profile(scratch.path() / record::kProfileName);
  }

  analysis::Profile learn_from_traces(const record::Adaptation& adaptation) {
    refuse_given(live_options(), "is for a command");
    if (runs_ || learning_.snapshot_ms || learning_.frame_pointers)
      fail("--runs, --snapshot-ms and --frame-pointers are for a command; a trace has its own");
    analysis::Learner learner;
    const analysis::CallTimer::Keeps keeps = narrowing();
    Nanos learned_at = 0;
    for (const std::string& path : words_) {
      Nanos step = 0;
      const auto on_period = [&](const analysis::CallTimer& timer, const analysis::CallPeriod& period) {
        learner.add(timer, period);
        step = timer.snapshot();
      };
      print_warnings(loop::time_calls(input_.open({path}), adaptation.profile.period, keeps, on_period));
      loop::require_same_step(path, step, learned_at);
      if (learned_at == 0) learned_at = step;
      learner.next_run();
    }
    return learner.profile(adaptation.cutoff);
  }

  void follow() {
    record::Adaptation adaptation = describe_learning();
    if (profile_.empty()) {
      adaptation.learn_for = learn_seconds_ ? positive_seconds(*learn_seconds_, "--learn")
                                            : kPeriodsToLearn * adaptation.profile.period;
    } else {
      refuse_given(learning_.options(), "is for learning, which --profile has done");
      if (learn_seconds_) fail("--learn and --profile contradict each other");
      adaptation.profile = analysis::read_profile(profile_);
    }
    adaptation.rules = rules_.over({});
    adaptation.ring_kb = in_range<std::int64_t>(ring_kb_, 0, 16, 1 << 20, "--ring-kb");
    if (!adaptation.capture) adaptation.capture = loop::capture_plan();
    if (watch_only_) adaptation.capture.reset();
    const detect::Settings settings = thresholds_.settings();
    const record::Errand errand = describe_errand(adaptation);
    const OutputFolder folder(out_, "adapt");
    const int status =
        perform(errand, folder.path(), profile_.empty() ? "learning, then following" : "following");
    report_step("the decisions are in " + folder.path().string());

    const auto summary = analysis::AdaptSummary::read(folder.path() / analysis::kAdaptLogName);
    const auto captures = loop::study_captures(folder.path(), summary, settings, !plan_.empty());
    if (!json_) return print(report::adapt_text(summary, captures));
    Json result = report::adapt_json(summary, captures);
    result["recording"] = folder.path().string();
    result["bytes"] = analysis::bytes_written(folder.path());
    if (!words_.empty()) result["command_status"] = status;
    print(json_document(result));
  }

  void replay() {
    refuse_given(join({live_options(), learning_.options()}), "is not for adapt replay");
    if (!plan_.empty()) fail("--plan is not for adapt replay");
    if (words_.size() != 1) fail("adapt replay takes one run of adapt's, or one trace");
    std::optional<analysis::Profile> profile;
    if (!profile_.empty()) profile = analysis::read_profile(profile_);
    std::optional<OutputFolder> folder;
    const fs::path log = out_.empty() ? "" : folder.emplace(out_, "adapt").path() / analysis::kAdaptLogName;
    analysis::AdaptSummary summary;
    if (const auto recorded = analysis::find_adapt_log(words_[0])) {
      refuse_given(join({trace_options(), {{"--pid", &pids_}}}),
                   "is for traces, and a run's log has only readings");
      summary = loop::replay_log(
          *recorded,
          [&](analysis::AdaptHead& head) {
            head.rules = rules_.over(head.rules);
            if (profile) head.profile = *profile;
          },
          log);
    } else {
      const analysis::CallTimer::Keeps keeps = narrowing();
      const trace::Trace trace = input_.open(words_);
      if (!profile) fail("{}: is a trace, so its replay needs --profile", words_[0]);
      std::vector<std::string> warnings;
      summary = loop::replay_trace(trace, keeps, *profile, rules_.over({}), log, warnings);
      print_warnings(warnings);
    }
    print(json_ ? json_document(report::adapt_json(summary, {})) : report::adapt_text(summary, {}));
  }

  std::string action_;
  std::vector<std::string> words_;
  std::vector<std::int64_t> pids_;
  std::string profile_, out_, plan_;
  std::optional<double> seconds_, learn_seconds_;
  std::optional<std::int64_t> runs_, ring_kb_;
  bool vm_ = false;
  bool watch_only_ = false;
  bool json_ = false;
  GuestInput guest_;
  TraceInput input_;
  ThresholdOptions thresholds_;
  LearningOptions learning_;
  RuleOptions rules_;
};

const Registration<Adapt> kAdapt("adapt", "Trace a program only while the trend of its calls is broken");

}  // namespace
}  // namespace patlab::cli
