#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "detect/diagnosis.h"
#include "guest/machine.h"
#include "judge/verdict.h"

namespace patlab::loop {

struct CaseResult {
  judge::Case judged;
  std::uint64_t seed = 0;
  judge::Judgement judgement;
  std::vector<judge::Planted> planted;  // Empty without a take; else the judged case, then any beside it.
  bool confirmed = false;               // By the witness.
  std::optional<detect::Diagnosis> diagnosis;
  std::optional<double> examined;  // The examiner's signal, for a case of an analysis.
  std::filesystem::path folder;    // Empty if nothing was kept.
  int retakes = 0;
  bool disturbed = false;  // The judged take, after the retakes ran out.
  Nanos elapsed = 0;

  bool is(judge::Verdict verdict) const { return judgement.verdict == verdict; }
  // The outcome of the pattern's own detector, or null.
  const detect::Outcome* own() const { return diagnosis ? diagnosis->outcome(judged.pattern) : nullptr; }
};

// What makes a run harder than the oracle's case.
struct Complications {
  std::vector<judge::Case> with;  // Run at the same time.
  bool small_buffers = false;     // So that the tracers lose events.
};

// Takes one case round the loop: induce, record, label, detect, judge.
class Runner {
 public:
  using OpenMachine = std::function<std::unique_ptr<guest::Machine>()>;

  // The machine is opened for the first case that needs one. `progress` is told of each retake.
  Runner(const judge::Oracles& oracles, detect::Settings settings, OpenMachine open_machine,
         guest::Progress progress = {});

  // Opens the machine now, if the case needs it, so that set-up is not counted as the case's time.
  void prepare(const judge::Case& next);

  // Keeps the run in `folder`, which must not hold anything yet.
  CaseResult run(const judge::Case& judged, std::uint64_t seed, const std::filesystem::path& folder,
                 const Complications& complications = {});

  // Runs the workload with no tracer, for its witness.
  record::Take rehearse(const judge::Case& what, std::uint64_t seed);

  // Labels, diagnoses and judges the trace in the result's folder, which holds these cases.
  void examine(CaseResult& result, const std::vector<judge::Case>& cases,
               const std::string& truth_json) const;

  const detect::Settings& settings() const { return settings_; }
  std::string machine() const { return machine_ ? machine_->description() : ""; }

 private:
  record::Job untraced_job(const std::vector<judge::Case>& cases, std::uint64_t seed) const;
  record::Job traced_job(const std::vector<judge::Case>& cases, std::uint64_t seed) const;

  const judge::Oracles& oracles_;
  detect::Settings settings_;
  OpenMachine open_machine_;
  guest::Progress progress_;
  std::unique_ptr<guest::Machine> machine_;
};

}  // namespace patlab::loop
