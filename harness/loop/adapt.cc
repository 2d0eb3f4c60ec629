#include "loop/adapt.h"

#include <algorithm>
#include <iterator>

#include "analysis/adapt_follower.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"

namespace patlab::loop {
namespace {

namespace fs = std::filesystem;
using analysis::AdaptStep;
using analysis::AdaptSummary;

// Where a replay's decisions go. Its log appears whole or not at all.
class Decisions {
 public:
  Decisions(const analysis::AdaptHead& head, fs::path log) : summary_{head}, file_(std::move(log)) {
    if (!file_.empty()) log_.emplace(scratch_.emplace(file_.parent_path()).path() / "log", head);
  }

  void add(const AdaptStep& step) {
    summary_.add(step);
    if (log_) log_->add(step);
  }

  AdaptSummary finish() {
    if (log_ && scratch_) {
      log_->finish();
      fs::rename(scratch_->path() / "log", file_);
    }
    return std::move(summary_);
  }

 private:
  AdaptSummary summary_;
  fs::path file_;
  std::optional<ScratchDir> scratch_;
  std::optional<analysis::AdaptLogWriter> log_;
};

// For each wanted series, its place among those recorded.
std::vector<std::size_t> columns_of(const analysis::Profile& wanted, const analysis::Profile& recorded,
                                    const fs::path& log) {
  if (wanted.period != recorded.period) {
    fail("{}: has a reading for each {}, and the profile's period is {}", log.string(),
         format_duration(recorded.period), format_duration(wanted.period));
  }
  require_same_step(log.string(), recorded.snapshot, wanted.snapshot);
  std::vector<std::size_t> columns;
  for (const analysis::Series& series : wanted.series) {
    const auto found = std::ranges::find_if(recorded.series, [&](const analysis::Series& other) {
      return other.name() == series.name() && other.kind == series.kind && other.measure == series.measure;
    });
    if (found == recorded.series.end()) fail("{}: has no such readings of {}", log.string(), series.name());
    columns.push_back(found - recorded.series.begin());
  }
  return columns;
}

}  // namespace

record::Plan capture_plan() {
  record::Plan plan(detect::probes_for());
  plan.user_events.clear();
  return plan;
}

std::string adaptation_for(const judge::Case& planned) {
  if (planned.pattern != "adapt") return {};
  return json_line(record::Adaptation{.profile = {.period = from_ms(planned.parameters.at("period_ms"))},
                                      .learn_for = from_ms(planned.parameters.at("learn_ms")),
                                      .rules = {.min_change = planned.parameters.at("min_change")},
                                      .capture = capture_plan()});
}

void require_same_step(const std::string& name, Nanos step, Nanos learned) {
  const double times = ratio(step, learned);
  if (step == 0 || learned == 0 || (times <= 1.2 && times >= 1 / 1.2)) return;
  fail("{}: has a snapshot each {} and the profile is learned at {}, so their lengths differ", name,
       format_duration(step), format_duration(learned));
}

std::vector<std::string> time_calls(const trace::Trace& trace, Nanos period,
                                    const analysis::CallTimer::Keeps& keeps, const OnPeriod& on_period) {
  const std::string name = trace.sources().empty() ? "the trace" : trace.sources().back().path.string();
  if (trace.split_by_host().size() > 1) fail("{}: is of several machines; give one at a time", name);
  model::Model model(trace);
  analysis::CallTimer timer(model, period, keeps);
  if (!timer.has_samples())
    fail("{}: has no snapshots of stacks; record cpu-clock with call graphs, as `patlab record` does", name);
  timer.ended.connect([&](const analysis::CallPeriod& ended) { on_period(timer, ended); });
  std::vector<std::string> warnings = model.run().warnings;
  if (!timer.has_switches())
    warnings.push_back(name + ": sched:sched_switch has no stacks, so calls are timed without their sleeps");
  return warnings;
}

AdaptSummary replay_trace(const trace::Trace& trace, const analysis::CallTimer::Keeps& keeps,
                          const analysis::Profile& profile, const analysis::AdaptRules& rules,
                          const fs::path& log, std::vector<std::string>& warnings) {
  Decisions decisions({std::string(trace.clock()), profile, rules}, log);
  std::optional<analysis::Follower> follower;
  Nanos snapshot = 0;
  warnings = time_calls(trace, profile.period, keeps, [&](const auto& timer, const auto& period) {
    if (!follower) follower.emplace(timer, profile, rules);
    decisions.add(follower->step(period));
    snapshot = timer.snapshot();
  });
  if (!follower) fail("the trace is shorter than one period, {}", format_duration(profile.period));
  require_same_step("the trace", snapshot, profile.snapshot);
  return decisions.finish();
}

AdaptSummary replay_log(const fs::path& recorded, const std::function<void(analysis::AdaptHead&)>& revise,
                        const fs::path& log) {
  std::optional<Decisions> decisions;
  std::optional<analysis::Controller> controller;
  std::vector<std::size_t> columns;
  std::vector<std::optional<double>> readings;
  const auto on_head = [&](const analysis::AdaptHead& old) {
    analysis::AdaptHead head = old;
    revise(head);
    columns = columns_of(head.profile, old.profile, recorded);
    controller.emplace(head.profile, head.rules);
    decisions.emplace(head, log);
  };
  const auto on_step = [&](const AdaptStep& old) {
    readings.clear();
    for (const std::size_t column : columns) readings.push_back(old.points[column].reading);
    AdaptStep step = controller.value().step(old.end, readings);
    // The readings do not tell this.
    std::ranges::copy_if(old.stale, std::back_inserter(step.stale),
                         [](const std::string& reason) { return reason.ends_with(analysis::kAnotherBuild); });
    decisions.value().add(step);
  };
  analysis::read_adapt_log(recorded, on_head, on_step, [](const analysis::AdaptCapture&) {});
  return decisions.value().finish();
}

std::vector<Captured> study_captures(const fs::path& run, const AdaptSummary& summary,
                                     const detect::Settings& settings, bool planned) {
  std::vector<Captured> all;
  for (const analysis::AdaptCapture& capture : summary.captures) {
    const fs::path folder = run / capture.folder;
    Captured& captured = all.emplace_back(
        Captured{capture, folder, detect::diagnose(trace::Trace::open({folder / "before"}), settings)});
    const trace::Trace during = trace::Trace::open({folder / "during"});
    if (planned) {
      captured.blame = analysis::blame(during);
    } else {
      captured.during = detect::diagnose(during, settings);
    }
  }
  return all;
}

}  // namespace patlab::loop
