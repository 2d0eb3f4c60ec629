#include "judge/validation.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/parallel.h"

namespace patlab::judge {
namespace {

RunScore try_contestant(const Oracles& oracles, const Label& label, const Contestant& contestant,
                        const std::filesystem::path& path, const Requirements& required) {
  RunScore run = unscored(label);
  const bool of_analysis = std::ranges::any_of(
      label.run, [](const Planted& planted) { return find_examiner(planted.what.pattern) != nullptr; });
  if (of_analysis && !contestant.own) {
    run.judgement = {Verdict::kSkip, "it is a case of an analysis"};
    return run;
  }
  try {
    const trace::Trace trace = trace::Trace::open({path});
    const bool examined = of_analysis && !contestant.analyses.empty();
    return score_run(oracles, label, contestant.patterns, contestant.diagnose(trace, path), required,
                     examined ? examine(label.run, trace) : Examinations());
  } catch (const Error& error) {
    run.judgement = {Verdict::kBroken, error.what()};
    return run;
  }
}

}  // namespace

int Validation::count(Verdict verdict) const {
  return static_cast<int>(
      std::ranges::count_if(runs, [&](const RunScore& run) { return run.judgement.verdict == verdict; }));
}

bool Validation::passed() const {
  return count(Verdict::kPass) > 0 && count(Verdict::kFail) + count(Verdict::kBroken) == 0;
}

std::vector<Validation> validate(const Corpus& corpus, const Oracles& oracles,
                                 const std::vector<Contestant>& contestants,
                                 const ValidationOptions& options) {
  std::vector<Label> labels = corpus.labels();
  std::erase_if(labels,
                [&](const Label& label) { return !options.part.empty() && label.part != options.part; });
  if (labels.empty()) fail("the corpus has no {} part", options.part);
  const std::size_t all = labels.size();
  labels = options.shard.take(labels);
  if (labels.empty()) fail("shard {} is empty: there are only {} runs", options.shard.text(), all);
  std::vector<std::string> required;
  if (options.required.firing) required.emplace_back("firing");
  if (options.required.place) required.emplace_back("place");
  if (options.required.culprit) required.emplace_back("culprit");

  std::vector<Validation> validations;
  validations.reserve(contestants.size());
  for (const Contestant& contestant : contestants) {
    validations.push_back({contestant.name, contestant.patterns, options.shard,
                           std::vector<RunScore>(labels.size()), required});
    std::ranges::copy(contestant.analyses, std::back_inserter(validations.back().patterns));
  }
  std::mutex progress_mutex;
  std::size_t done = 0;
  on_all_cores(labels.size(), [&](std::size_t index) {
    throw_if_interrupted();
    const ScratchDir neutral(corpus.scratch());
    const std::filesystem::path trace = neutral.path() / "trace";
    corpus.unpack(labels[index], trace);
    for (std::size_t i = 0; i < contestants.size(); ++i) {
      validations[i].runs[index] =
          try_contestant(oracles, labels[index], contestants[i], trace, options.required);
    }
    const std::scoped_lock lock(progress_mutex);
    if (options.progress) options.progress(++done, labels.size());
  });
  return validations;
}

}  // namespace patlab::judge
