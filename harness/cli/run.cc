#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <future>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/hold.h"
#include "cli/loop_options.h"
#include "cli/output_folder.h"
#include "loop/check.h"
#include "loop/replay.h"
#include "report/check.h"
#include "report/exhibit.h"
#include "report/story.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kUsualRounds = 10'000;
constexpr const char* kControlFolder = "control";

class Run final : public Command {
 public:
  Options options() override {
    return join(
        {{{"PATTERN", &pattern_, "The pattern to reproduce", "", true},
          {"--variant", &variant_, "Only this case. Default: induced, beside its control", "V", false,
           judge::kVariants},
          {"--form", &form_, "For a pattern with several forms. Default: the first", "F"},
          {"--replay", &replay_, "Take the runs from the corpus: at once, and with no VM"},
          {"--corpus", &corpus_, "With --replay, another corpus than the shipped one", "DIR"},
          {"--hold", &hold_, "Keep it going, untraced. Space switches the cause, and q ends"},
          {"--rounds", &rounds_, fmt::format("With --hold, end after so many ({})", kUsualRounds), "N"},
          {"--color",
           &colour_,
           "Default: auto, which heeds NO_COLOR",
           "WHEN",
           false,
           {"auto", "always", "never"}},
          {"--with", &with_, "Run another case at the same time; may be repeated",
           "PATTERN[:VARIANT[:FORM]]"},
          {"--small-buffers", &small_buffers_, "Make the tracers lose events"}},
         loop_.options(),
         loop_.thresholds.options("Change a parameter, or a threshold as PATTERN.THRESHOLD=VALUE")});
  }

  int run() override {
    check_usage();
    style_ = report::Style::of_standard_output(colour_);
    const judge::Oracles oracles = loop_.oracles();
    const loop::Twins twins = choose_twins(oracles);
    report::Progress progress;
    loop::Runner runner = loop_.runner(oracles, progress);
    if (hold_) {
      if (!loop_.thresholds.assignments.empty() || !loop_.thresholds.file.empty())
        fail("--hold runs no detector, and so takes no thresholds");
      return hold(oracles, runner, twins, {loop_.seed(), rounds_.value_or(kUsualRounds), loop_.json, style_});
    }
    changes_ = twins.changes();
    std::vector<judge::Case> cases{twins.chosen()};
    if (variant_.empty() && !complicated() && twins.opposite()) cases.push_back(*twins.opposite());
    return replay_ ? replay(runner, cases)
                   : record(runner, cases, {companions(oracles), small_buffers_}, progress);
  }

 private:
  bool complicated() const { return !with_.empty() || small_buffers_; }

  void check_usage() const {
    if (replay_ && hold_) fail("--hold needs a live workload, and --replay has none");
    if ((replay_ || hold_) && complicated())
      fail("--with and --small-buffers go without --replay and --hold");
    if (replay_ && loop_.names_a_machine())
      fail("--replay uses no machine, so it goes without --here, --kernel and --kernel-args");
    if (hold_ && !loop_.out.empty()) fail("--hold records nothing, so it goes without --out");
    if (!corpus_.empty() && !replay_) fail("--corpus needs --replay");
    if (rounds_ && !hold_) fail("--rounds needs --hold");
    if (rounds_ && *rounds_ < 1) fail("--rounds must be at least 1");
  }

  // Takes the parameters out of --set, which leaves the thresholds.
  loop::Twins choose_twins(const judge::Oracles& oracles) {
    loop::CaseFilter filter{{pattern_}, {variant_.empty() ? "induced" : variant_}};
    if (!form_.empty()) filter.forms = {form_};
    loop::Twins twins(oracles.of(pattern_), loop::select_cases(oracles, filter).front());
    for (const std::string& assignment : std::exchange(loop_.thresholds.assignments, {})) {
      const auto [key, value] = parse_assignment(assignment);
      if (key.find('.') == std::string::npos) {
        twins.set(key, value);
      } else {
        loop_.thresholds.assignments.push_back(assignment);
      }
    }
    return twins;
  }

  std::vector<judge::Case> companions(const judge::Oracles& oracles) const {
    std::vector<judge::Case> cases;
    for (const std::string& text : with_) {
      const std::vector<std::string> parts = absl::StrSplit(text, absl::MaxSplits(':', 2));
      loop::CaseFilter filter{{parts[0]}, {parts.size() > 1 ? parts[1] : "induced"}};
      if (parts.size() > 2) filter.forms = {parts[2]};
      cases.push_back(loop::select_cases(oracles, filter).front());
    }
    return cases;
  }

  int record(loop::Runner& runner, const std::vector<judge::Case>& cases,
             const loop::Complications& complications, report::Progress& progress) {
    const OutputFolder folder(loop_.out, "run");
    loop::CheckResult check{.seed = loop_.seed(), .folder = folder.path()};
    for (const judge::Case& next : cases) {
      // Without a first run there is nothing to compare.
      if (!check.cases.empty() && !check.cases.front().diagnosis) break;
      runner.prepare(next);
      progress.status(fmt::format("Recording {} {} ...", next.pattern, next.label()));
      const fs::path place = check.cases.empty() ? folder.path() : folder.path() / kControlFolder;
      check.cases.push_back(runner.run(next, check.seed, place, complications));
    }
    progress.clear();
    check.machine = runner.machine();
    return tell(check, "Recorded", !check.cases.front().folder.empty());
  }

  int replay(const loop::Runner& runner, const std::vector<judge::Case>& cases) {
    const loop::Replayer replayer(corpus_.empty() ? judge::shipped_corpus() : fs::path(corpus_), runner);
    const judge::Label& first = replayer.find(cases.front(), changes_, loop_.given_seed());
    const OutputFolder folder(loop_.out.empty() ? (replayer.scratch() / "run").string() : loop_.out, "run");
    std::future<loop::CaseResult> control;
    if (cases.size() > 1) {
      control = std::async(std::launch::async, &loop::Replayer::replay, &replayer, cases.back(),
                           replayer.find(cases.back()), folder.path() / kControlFolder);
    }
    loop::CheckResult check{.folder = folder.path(), .machine = replayer.machine(first)};
    check.cases.push_back(replayer.replay(cases.front(), first, folder.path()));
    if (control.valid()) check.cases.push_back(control.get());
    check.seed = check.cases.front().seed;
    return tell(check, "Replayed from the corpus, as recorded", !loop_.out.empty());
  }

  // `kept` is false if the runs are about to vanish.
  int tell(loop::CheckResult check, std::string_view origin, bool kept) const {
    const detect::Settings settings = loop_.thresholds.settings();
    check.settings = detect::assignments_of(settings);
    check.planned = check.cases.size();
    for (const loop::CaseResult& result : check.cases) check.elapsed += result.elapsed;
    std::optional<report::Exhibit> exhibit;
    if (check.cases.front().diagnosis && (kept || !loop_.json)) exhibit.emplace(check.cases, settings);
    const fs::path page = kept && exhibit ? check.folder / "report.html" : "";
    if (exhibit && kept) write_file(page, exhibit->html());

    if (loop_.json) {
      print_json(check, kept, page);
    } else {
      print(report::story_text(check.cases, exhibit ? exhibit->picture() : Json(), style_) + '\n');
      const std::string where = check.machine.empty() ? "" : " on " + check.machine;
      if (exhibit) print(style_.paragraph("", fmt::format("{} with seed {}{}.", origin, check.seed, where)));
      if (kept) print(fmt::format("The run is in {}\n", printable(check.folder.string())));
      if (!page.empty()) print(fmt::format("Its picture is in {}\n", printable(page.string())));
      if (!kept && exhibit) print("With --out DIR, the runs are kept with a report.html.\n");
    }
    return check.passed() ? kDone : kCheckFailed;
  }

  void print_json(loop::CheckResult check, bool kept, const fs::path& page) const {
    if (!kept) {
      check.folder.clear();
      for (loop::CaseResult& result : check.cases) result.folder.clear();
    }
    Json json = report::check_json(check, std::bind_front(&Run::reproduce, this));
    json["replayed"] = replay_;
    if (!page.empty()) json["report"] = page.string();
    print(json_document(json));
  }

  // A control may have kept its own value of a parameter that was set.
  std::string reproduce(const loop::CaseResult& result) const {
    std::string command = loop_.reproducer()(result);
    for (const auto& [name, value] : changes_) {
      if (result.judged.tag.empty() && result.judged.parameters.at(name) == value)
        command += fmt::format(" --set {}={}", name, value);
    }
    return command;
  }

  std::string pattern_;
  std::string variant_;
  std::string form_;
  std::string corpus_;
  std::string colour_ = "auto";
  std::vector<std::string> with_;
  std::optional<std::int64_t> rounds_;
  bool replay_ = false;
  bool hold_ = false;
  bool small_buffers_ = false;
  judge::Values changes_;
  report::Style style_;
  LoopOptions loop_;
};

const Registration<Run> kCommand("run", "Reproduce one pattern beside its control, and tell its story");

}  // namespace
}  // namespace patlab::cli
