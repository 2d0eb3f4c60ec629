#include <absl/strings/match.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/stream.h"
#include "cli/option_tools.h"
#include "cli/trace_input.h"
#include "report/violations.h"

namespace patlab::cli {
namespace {

constexpr std::int64_t kShownAsText = 20;
constexpr std::int64_t kShownAsJson = 10'000;
constexpr std::size_t kBytesAtOnce = std::size_t{64} << 10;

bool is_log(const std::string& path) {
  return path == "-" || absl::EndsWithIgnoreCase(path, ".csv") || absl::EndsWithIgnoreCase(path, ".tsv");
}

class Monitor final : public Command {
 public:
  Options options() override {
    // A specification says for itself which threads it is about.
    Options of_traces = without(input_.options(), {"--tid", "--pid", "--comm"});
    of_traces[0].help += "; or one CSV log, which is - for standard input";
    return join(
        {{{"SPEC", &spec_, "An .ltl or .lola file, or the name of a shipped specification", "", true}},
         of_traces,
         {{"--set", &settings_, "Replace one of the specification's constants", "NAME=VALUE"},
          {"--limit", &limit_, "Show this many violations; all are counted", "N"},
          {"--open", &open_, "The run goes on after the input: leave unmet obligations undecided"}}});
  }

  int run() override {
    if (limit_ && *limit_ < 0) fail("--limit must not be negative");
    const logic::Spec spec = logic::read_spec(spec_, settings_);
    const bool live = input_.paths[0] == "-";
    std::vector<logic::Violation> kept;
    std::int64_t shown = 0;
    const auto show = [&](const logic::Violation& violation) {
      shown += violation.times;
      if (input_.json) return kept.push_back(violation);
      print(report::violation_text(violation, spec.program->negated));
      if (live) std::fflush(stdout);
    };
    const std::int64_t usual = input_.json ? kShownAsJson : live ? logic::kForever : kShownAsText;
    const logic::Options options{show, limit_.value_or(usual), open_};
    const logic::Outcome outcome =
        std::ranges::any_of(input_.paths, is_log) ? check_log(spec, options) : check_events(spec, options);
    print_warnings(outcome.warnings);
    print(input_.json ? json_document(report::outcome_json(spec, outcome, kept))
                      : report::verdict_text(outcome, shown));
    return outcome.verdict == logic::Verdict::kViolated ? kCheckFailed : kDone;
  }

 private:
  logic::Outcome check_events(const logic::Spec& spec, logic::Options options) const {
    const trace::Trace trace = input_.open();
    if (trace.sources().empty()) fail("{}: holds counter totals, and no events to monitor", input_.paths[0]);
    options.begin = input_.window(trace).begin;
    return logic::check_trace(spec, trace, options);
  }

  logic::Outcome check_log(const logic::Spec& spec, const logic::Options& options) const {
    const std::string& path = input_.paths[0];
    if (input_.paths.size() > 1) fail("a CSV log is monitored alone, not with other inputs");
    if (!input_.begin.empty() || !input_.end.empty())
      fail("--begin and --end apply to traces, not to CSV logs");
    const std::string name = path == "-" ? "standard input" : path;
    Stream stream(path == "-" ? Fd(checked(dup(STDIN_FILENO), name)) : Fd::open(path, O_RDONLY), name);
    if (path == "-") catch_interrupts();
    const auto read = [&] {
      try {
        return stream.read_some(kBytesAtOnce, Deadline::never());
      } catch (const Interrupted&) {
        if (forgive_ctrl_c()) throw logic::StillOpen();
        throw;
      }
    };
    return logic::check_csv(spec, name, read, options);
  }

  std::string spec_;
  TraceInput input_;
  std::vector<std::string> settings_;
  std::optional<std::int64_t> limit_;
  bool open_ = false;
};

const Registration<Monitor> kCommand("monitor",
                                     "Check a temporal-logic specification on a trace or a CSV log");

}  // namespace
}  // namespace patlab::cli
