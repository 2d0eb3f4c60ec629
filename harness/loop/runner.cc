#include "loop/runner.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/janitor.h"
#include "base/span_json.h"
#include "base/stored.h"
#include "detect/diagnosis_json.h"
#include "loop/adapt.h"
#include "loop/markers.h"
#include "record/counters.h"
#include "record/description.h"

namespace patlab::loop {
namespace {

namespace fs = std::filesystem;
using judge::Verdict;

constexpr int kMostRetakes = 2;

void write_truth(const CaseResult& result) {
  Json json = judge::planted_json(result.planted);
  json["seed"] = result.seed;
  json["clock"] = "monotonic";
  json["confirmed"] = result.confirmed;
  json["disturbed"] = result.disturbed;
  write_file(result.folder / "truth.json", json_document(json));
}

void add_new(std::vector<std::string>& all, const std::vector<std::string>& more) {
  for (const std::string& item : more) {
    if (std::ranges::count(all, item) == 0) all.push_back(item);
  }
}

void write_findings(const CaseResult& result) {
  Json json;
  json["format"] = judge::kRunFormat;
  json.update(*result.diagnosis);
  write_file(result.folder / "findings.json", json_document(json));
}

}  // namespace

Runner::Runner(const judge::Oracles& oracles, detect::Settings settings, OpenMachine open_machine,
               guest::Progress progress)
    : oracles_(oracles),
      settings_(std::move(settings)),
      open_machine_(std::move(open_machine)),
      progress_(std::move(progress)) {}

void Runner::prepare(const judge::Case& next) {
  start_janitor();
  if (!machine_ && !oracles_.of(next.pattern).counters) machine_ = open_machine_();
}

record::Job Runner::untraced_job(const std::vector<judge::Case>& cases, std::uint64_t seed) const {
  const judge::Case& first = cases.front();
  record::Job job{first.pattern, first.variant, first.form, seed, first.parameters};
  Json with = Json::array();
  for (const judge::Case& each : cases) {
    const judge::Oracle& oracle = oracles_.of(each.pattern);
    if (oracle.counters && cases.size() > 1)
      fail("{} runs on the host, and so not beside another pattern", each.pattern);
    add_new(job.modules, oracle.modules);
    add_new(job.programs, oracle.programs);
    job.min_cpus = std::max(job.min_cpus, oracle.cpus);
    job.deadline += 2 * each.mean_length();
    if (&each == &first) continue;
    with.push_back({{"pattern", each.pattern},
                    {"variant", each.variant},
                    {"form", each.form},
                    {"parameters", each.parameters}});
  }
  if (!with.empty()) job.with_json = with.dump();
  return job;
}

record::Job Runner::traced_job(const std::vector<judge::Case>& cases, std::uint64_t seed) const {
  record::Job job = untraced_job(cases, seed);
  // Every case records every detector's events: a shorter list would give the pattern away.
  std::vector<model::Probe> probes = detect::probes_for();
  for (const judge::Case& each : cases) {
    add_new(job.tracers, oracles_.of(each.pattern).tracers);
    if (const judge::Examiner* examiner = judge::find_examiner(each.pattern);
        examiner != nullptr && examiner->probes)
      std::ranges::copy(examiner->probes(), std::back_inserter(probes));
  }
  job.plan = record::Plan(probes);
  job.adaptation_json = adaptation_for(cases.front());
  return job;
}

void Runner::examine(CaseResult& result, const std::vector<judge::Case>& cases,
                     const std::string& truth_json) const {
  try {
    const Json truth = parse_json(truth_json, "the workload's truth");
    interpret_json("the workload's truth", [&] {
      for (std::size_t i = 0; i < cases.size(); ++i) {
        result.planted.push_back(
            {cases[i], (i == 0 ? truth : truth.at("with").at(i - 1)).get<judge::Truth>()});
      }
    });
    result.confirmed = std::ranges::all_of(result.planted, [&](const judge::Planted& planted) {
      return judge::witness_faults(oracles_, planted).empty();
    });
    write_truth(result);
    const trace::Trace trace = trace::Trace::open({result.folder / "trace"});
    result.diagnosis = detect::diagnose(trace, settings_);
    write_findings(result);
    const judge::Examinations examinations = judge::examine(result.planted, trace);
    if (const auto& own = examinations.front()) result.examined = own->signal;
    // The tracers run for longer than the workload, and a finding that spans the workload has not placed it.
    detect::Diagnosis in_window = *result.diagnosis;
    if (const auto window = record::recorded_window(result.folder / "trace")) in_window.span = window;
    result.judgement = judge::judge_run(oracles_, result.planted, in_window, examinations);
  } catch (const Error& error) {
    result.judgement = {Verdict::kBroken, error.what()};
  }
}

record::Take Runner::rehearse(const judge::Case& what, std::uint64_t seed) {
  const record::Job job = untraced_job({what}, seed);
  if (oracles_.of(what.pattern).counters) return record::time_inducer(job);
  prepare(what);
  const ScratchDir stays_empty;
  return machine_->take(job, stays_empty.path());
}

CaseResult Runner::run(const judge::Case& judged, std::uint64_t seed, const fs::path& folder,
                       const Complications& complications) {
  std::vector<judge::Case> cases{judged};
  cases.insert(cases.end(), complications.with.begin(), complications.with.end());
  record::Job job = traced_job(cases, seed);
  job.small_buffers = complications.small_buffers;
  prepare(judged);
  const Nanos began = monotonic_now();
  CaseResult result{judged, seed};
  const fs::path parent = fs::absolute(folder).parent_path();
  fs::create_directories(parent);
  ScratchDir scratch(parent);
  const fs::path trace_dir = scratch.path() / "trace";

  const auto take = [&] {
    return oracles_.of(judged.pattern).counters ? record::take_counters(job, trace_dir)
                                                : machine_->take(job, trace_dir);
  };
  record::Take taken = take();
  for (; taken.status == record::Take::kDone && taken.disturbed && result.retakes < kMostRetakes;
       ++result.retakes) {
    if (progress_) {
      progress_(fmt::format(
          "{} {}: the host stalled the guest for {:.0f}% of the time; retake {} of at most {}",
          judged.pattern, judged.label(), 100 * taken.host_delay_share, result.retakes + 1, kMostRetakes));
    }
    fs::remove_all(trace_dir);
    taken = take();
  }
  result.disturbed = taken.disturbed;

  // What a broken take has left is cut short, and may be what fills the disk.
  if (taken.status == record::Take::kDone) {
    scratch.rename_to(folder);
    result.folder = folder;
    examine(result, cases, taken.truth_json);
    if (const auto fault =
            result.diagnosis ? lost_markers(trace::Trace::open({folder / "trace"})) : std::nullopt)
      result.judgement = {Verdict::kBroken, *fault};
  } else {
    result.judgement = {taken.status == record::Take::kSkipped ? Verdict::kSkip : Verdict::kBroken,
                        taken.reason};
  }
  result.elapsed = monotonic_now() - began;
  return result;
}

}  // namespace patlab::loop
