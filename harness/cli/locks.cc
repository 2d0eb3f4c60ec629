#include "report/locks.h"

#include <algorithm>

#include "analysis/java_counts.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/stored.h"
#include "cli/lock_generation.h"
#include "cli/option_tools.h"
#include "cli/trace_input.h"

namespace patlab::cli {
namespace {

class Locks final : public Command {
 public:
  Options options() override {
    Options options = join(
        {input_.options(),
         {{"--top", &top_, "How many locks to show (default 20; in JSON 1000, or all Java monitors)", "N"},
          {"--model", &model_, "Use this model instead of the shipped one", "FILE"},
          {"--generate", &generate_, "Run and record this many contests, and write their points to --out",
           "N"},
          {"--vm", &vm_, "Generate in a throwaway guest"},
          {"--train", &train_, "Train a model on these points, and write it to --out if that is given",
           "POINTS"},
          {"--score", &score_, "Score the model on these points", "POINTS"},
          {"--study", &study_, "With a fit, also check for clusters and their number"},
          {"--seed", &seed_, "For the generator and the fit (default 1)", "N"},
          {"--out", &out_, "Where the points or the model go", "FILE"}}});
    options.front().required = false;
    options.front().help = "A trace; or JLM reports, or a CSV file of them";
    for (const char* name : {"--tid", "--pid", "--comm"})
      option_named(options, name).help.replace(0, 4, "Only locks used by");
    return options;
  }

  int run() override {
    check_usage();
    if (generate_) return generate();
    if (!train_.empty()) return train();
    if (!score_.empty()) return score();
    const auto java =
        static_cast<std::size_t>(std::ranges::count_if(input_.paths, analysis::holds_java_monitors));
    if (java == 0) return classify_trace();
    if (java < input_.paths.size()) {
      fail("{}: not a JLM report or a CSV file, as the others are",
           *std::ranges::find_if_not(input_.paths, analysis::holds_java_monitors));
    }
    return classify_monitors();
  }

 private:
  static constexpr std::int64_t kMost = 100'000;

  void check_usage() const {
    if (int{!input_.paths.empty()} + int{generate_.has_value()} + int{!train_.empty()} +
            int{!score_.empty()} !=
        1)
      fail("locks takes one of: TRACE..., --generate N, --train POINTS, --score POINTS");
    if (top_) in_range(*top_, 1, kMost, "--top");
    if (generate_) in_range(*generate_, 1, kMost, "--generate");
    if (generate_ && out_.empty()) fail("--generate needs --out");
    if (vm_ && !generate_) fail("--vm needs --generate");
    if (!out_.empty() && !generate_ && train_.empty()) fail("--out needs --generate or --train");
    if (!model_.empty() && (generate_ || !train_.empty()))
      fail("--model goes without --generate and --train");
    if (study_ && (generate_ || !score_.empty())) fail("--study needs --train or Java monitors");
    if (input_.paths.empty() && input_.narrows_events())
      fail("--begin, --end, --tid, --pid and --comm need a trace");
  }

  std::uint64_t seed() const { return static_cast<std::uint64_t>(seed_); }
  std::size_t top() const { return static_cast<std::size_t>(top_.value_or(input_.json ? 1000 : 20)); }

  int classify_trace() const {
    if (study_) fail("--study needs --train or Java monitors");
    analysis::LockQuery query{.top = top()};
    if (input_.narrows_threads())
      query.keeps = [this](const model::Thread& t) { return input_.keeps(t.tid, t.process(), t.comm()); };
    const analysis::LockAnalysis result = analysis::classify_locks(input_.open(), query, model_);
    print_warnings(result.warnings);
    if (result.locks.empty())
      fail("{}: {}; `patlab record --preload` traces a program's locks", input_.paths.front(),
           result.no_locks);
    print(input_.json ? json_document(report::locks_json(result)) : report::locks_text(result));
    return kDone;
  }

  int classify_monitors() const {
    if (input_.narrows_events() || !model_.empty())
      fail("--model, --begin, --end, --tid, --pid and --comm need a trace");
    const analysis::JavaMonitors result = analysis::classify_java_monitors(input_.paths, seed());
    std::optional<report::LockFit> fit;
    if (result.clustering)
      fit.emplace(studied({*result.clustering, result.names, result.tree, result.columns}));
    if (!input_.json) {
      print(report::monitors_text(result, top()) + (fit ? "\n" + report::fit_text(*fit) : ""));
      return kDone;
    }
    Json json = report::monitors_json(result, top_ ? top() : result.monitors.size());
    if (fit) json["fit"] = report::fit_json(*fit);
    print(json_document(json));
    return kDone;
  }

  report::LockFit studied(report::LockFit fit) const {
    if (study_) fit.study = analysis::study(fit.clustering, seed());
    return fit;
  }

  int generate() const {
    // Fails now, not after minutes of work.
    const ScratchDir writable(std::filesystem::absolute(out_).parent_path());
    if (std::filesystem::is_directory(out_)) fail("--out {}: a folder, not a file", out_);
    judge::write_lock_points(out_, generate_lock_points(static_cast<std::size_t>(*generate_), seed(), vm_));
    if (input_.json) print(json_document({{"points", *generate_}, {"file", out_}}));
    return kDone;
  }

  int train() const {
    std::error_code absent;
    if (std::filesystem::equivalent(train_, out_, absent)) fail("--out {} would replace the points", out_);
    const std::vector<judge::LockPoint> points = judge::read_lock_points(train_);
    analysis::LockTraining training;
    interpret_json(train_, [&] { training = judge::train_on(points, seed()); });
    const analysis::LockModel& model = training.model;
    if (!out_.empty()) analysis::write_lock_model(out_, model);
    const report::LockFit fit =
        studied({training.clustering, model.names, model.tree, analysis::kLockFeatures});
    print(input_.json ? json_document(report::fit_json(fit)) : report::fit_text(fit));
    return kDone;
  }

  int score() const {
    const judge::LockScore score =
        judge::score(analysis::read_lock_model(model_), judge::read_lock_points(score_));
    print(input_.json ? json_document(report::lock_score_json(score)) : report::lock_score_text(score));
    return kDone;
  }

  TraceInput input_;
  std::optional<std::int64_t> top_, generate_;
  std::string model_, train_, score_, out_;
  std::int64_t seed_ = 1;
  bool vm_ = false;
  bool study_ = false;
};

const Registration<Locks> kLocks("locks",
                                 "Tell which locks are held too long, and which are requested too often");

}  // namespace
}  // namespace patlab::cli
