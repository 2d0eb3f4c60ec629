#include "report/blame.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "cli/option_tools.h"
#include "cli/trace_input.h"
#include "cli/tracing_plan.h"

namespace patlab::cli {
namespace {

class Blame final : public Command {
 public:
  Options options() override {
    Options options =
        join({input_.options(),
              {{"--kind", &kinds_, "Only these kinds of waits", "A,B", false, wait_choices()},
               {"--percentile", &rule_.percentile,
                "A wait is slow above this percentile of its like. Default: above mean + deviation", "P"},
               {"--limit-ms", &limit_ms_, "A wait is slow above this time", "MS"},
               {"--published", &published_, "Rank by the published Increase, with Failure and Observation"},
               {"--top", &top_, "How many functions to show, fold and plan for (default 10)", "N"},
               {"--folded", &folded_, "Write the suspects' slow stacks, for a flame graph", "FILE"},
               {"--plan", &plan_, "Write what `record --plan` should trace next", "FILE"}}});
    option_named(options, "--comm").help = "Only threads or processes of this name; may be repeated";
    return options;
  }

  int run() override {
    if (rule_.percentile && limit_ms_) fail("--percentile and --limit-ms contradict each other");
    if (rule_.percentile && !(*rule_.percentile > 0 && *rule_.percentile < 100))
      fail("--percentile must be above 0 and below 100");
    if (top_ < 1) fail("--top must be at least 1");
    if (limit_ms_) rule_.limit = from_ms(in_range(*limit_ms_, 0, 1e9, "--limit-ms"));
    model::Waits::Choice choice = choose_waits(kinds_);
    if (input_.narrows_threads()) {
      choice.keeps = [this](const model::Thread& t, std::string_view program) {
        return input_.keeps(t.tid, t.process(), t.comm()) || input_.keeps(t.tid, t.process(), program);
      };
    }

    const analysis::Blame blame = analysis::blame(input_.open(), choice, rule_);
    const auto top = static_cast<std::size_t>(top_);
    print_warnings(blame.warnings);
    if (blame.likes.empty() && !(input_.begin.empty() && input_.end.empty()))
      fail("{}: no wait with a stack both begins and ends in that range", input_.paths.front());
    if (!folded_.empty()) write_file(folded_, report::folded_stacks(blame, top));
    if (!plan_.empty()) write_file(plan_, json_document(tracing_plan_json(blame, top)));
    print(input_.json  ? json_document(report::blame_json(blame))
          : published_ ? report::published_text(blame, top)
                       : report::suspects_text(blame, top));
    return kDone;
  }

 private:
  TraceInput input_;
  std::vector<std::string> kinds_;
  analysis::SlowRule rule_;
  std::optional<double> limit_ms_;
  bool published_ = false;
  std::int64_t top_ = 10;
  std::string folded_;
  std::string plan_;
};

const Registration<Blame> kBlame("blame", "Find the functions and call paths behind slow waits");

}  // namespace
}  // namespace patlab::cli
