#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>

#include "analysis/adapt_log.h"
#include "base/error.h"
#include "base/files.h"
#include "base/mapped_file.h"
#include "base/stored.h"
#include "base/text.h"
#include "cli/corpus_options.h"
#include "cli/option_tools.h"
#include "cli/threshold_options.h"
#include "cli/trace_input.h"
#include "judge/examiner.h"
#include "loop/check.h"
#include "report/check.h"
#include "report/html/analysis_pictures.h"
#include "report/html/pictures.h"
#include "report/html/result_pages.h"
#include "report/html/trace_page.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;
using report::Document;

constexpr std::size_t kMostSeries = 40;

// What a command stored, or printed with --json.
Document result_document(const fs::path& file) {
  const Json json = read_json(file);
  Document document;
  const auto stored = [&](int format, auto make) {
    read_stored(file, format, [&](const Json&) { document = make(); });
  };
  interpret_json(file.string(), [&] {
    if (json.contains("threshold") && json.contains("points"))
      document = report::threshold_sweep_document(json);
  });
  if (!document.empty()) return document;
  const auto is_from = [&](const char* command) {
    return json.contains("command") && json["command"] == command;
  };
  // A copy, as `--json > FILE` makes, names the folder.
  const bool copy = file.filename() != "check.json" && json.contains("folder") && json["folder"].is_string();
  fs::path folder = file.parent_path();
  if (copy) {
    const fs::path named = json["folder"].get<std::string>();
    folder = fs::exists(folder / named) ? folder / named : named;
  }
  if (is_from("validate")) {
    stored(judge::kValidationFormat, [&] { return report::validation_document(json); });
  } else if (is_from("check")) {
    stored(report::kCheckFormat, [&] { return report::check_document(json, folder); });
  } else if (copy && json.contains("points")) {
    return result_document(folder / "check.json");
  } else {
    fail("{}: not a result of `patlab check`, `validate` or `sweep`", file.string());
  }
  return document;
}

class Report final : public Command {
 public:
  Options options() override {
    Options options = join(
        {without(input_.options(), {"--tid", "--pid", "--comm"}),
         {{"--out", &out_, "An .html file, or an .svg file for one picture. Default: report.html", "FILE"},
          {"--picture", &picture_, "Which picture an .svg file gets. Default: the first", "NAME"},
          {"--control", &control_, "A trace to draw beside it. Default for a run: its twin", "PATH"},
          {"--variant", &variant_, "For a pattern's name. Default: induced", "V", false, judge::kVariants},
          {"--form", &form_, "For a pattern's name. Default: the first", "F"},
          {"--critical-path", &path_tid_, "Also draw this thread's critical path", "TID"},
          {"--blame", &blame_, "Also draw a flame graph of the slow waits"},
          {"--locks", &locks_, "Also draw the locks by their kind of contention"}},
         thresholds_.options()});

    options.front().name = "INPUT";
    options.front().help =
        "A pattern's name, a trace, the folder of a run, a check or a sweep, or a command's JSON result";
    return options;
  }

  int run() override {
    const bool svg = check_output();
    const Document document = build();
    const std::vector<Json> pictures = report::pictures_of(document);
    std::vector<std::string> names;
    names.reserve(pictures.size());
    for (const Json& picture : pictures) names.push_back(picture["id"]);
    if (svg && names.empty()) fail("{}: there is nothing to draw", input_.paths.front());
    const auto chosen = picture_.empty() ? names.begin() : std::ranges::find(names, picture_);
    if (svg && chosen == names.end()) fail("{}", unknown_name("picture", picture_, names));
    write_file(out_, svg ? report::to_svg(pictures[chosen - names.begin()]) : report::to_html(document));
    print(input_.json ? json_document({{"file", out_}, {"pictures", names}}) : printable(out_) + '\n');
    return kDone;
  }

 private:
  // Returns whether it is to be an SVG file.
  bool check_output() const {
    const std::string ending = absl::AsciiStrToLower(fs::path(out_).extension().string());
    if (ending != ".svg" && ending != ".html") fail("--out {}: the name must end in .html or .svg", out_);
    if (ending != ".svg" && !picture_.empty()) fail("--picture goes with an .svg file");
    if (fs::exists(out_) &&
        (!fs::is_regular_file(out_) ||
         !(fs::is_empty(out_) || report::is_report(MappedFile(out_).bytes().substr(0, 512)))))
      fail("{}: exists, and is not an earlier report; remove it or choose another --out", out_);
    return ending == ".svg";
  }

  Document build() const {
    const fs::path first = input_.paths.front();
    const bool alone = input_.paths.size() == 1;
    if (alone && !fs::exists(first) && !first.has_parent_path() && !first.has_extension())
      return {corpus_page(first)};
    if (!variant_.empty() || !form_.empty()) fail("--variant and --form go with a pattern's name");
    if (alone && report::is_run_folder(first))
      return {run_page(report::read_run(first), report::find_control(first))};
    const std::optional<fs::path> log = analysis::find_adapt_log(first);
    const fs::path result = log.value_or(fs::is_directory(first) ? first / "check.json" : first);
    const bool checks = !alone && std::ranges::any_of(input_.paths, [](const fs::path& path) {
      return fs::exists(path / "check.json");
    });
    if (!checks && (!alone || !(log || is_result(result))))
      return {trace_page(nullptr, input_.open(), std::nullopt)};
    if (!control_.empty() || path_tid_ || blame_ || locks_ || input_.narrows_events() ||
        !thresholds_.assignments.empty() || !thresholds_.file.empty())
      fail("{}: a result is drawn as it is; only --out, --picture and --json go with it", result.string());
    if (checks) return compared_checks();
    if (!log) return result_document(result);
    report::Page page("report", "Adaptive tracing");
    report::add_adaptation(page, *log, kMostSeries);
    return {page};
  }

  Document compared_checks() const {
    if (input_.paths.size() > report::kMostCompared)
      fail("at most {} checks can be compared", report::kMostCompared);
    std::vector<fs::path> files;
    for (const fs::path folder : input_.paths) {
      if (!fs::exists(files.emplace_back(folder / "check.json")))
        fail("{}: not the folder of a check, so it cannot be compared with one", folder.string());
    }
    return report::comparison_document(files);
  }

  // `perf stat -j` writes JSON too, but that is a trace.
  static bool is_result(const fs::path& file) {
    return file.extension() == ".json" && fs::is_regular_file(file) &&
           !trace::is_counter_file(MappedFile(file).bytes());
  }

  report::Page corpus_page(const std::string& pattern) const {
    if (const auto names = judge::subject_names(); std::ranges::count(names, pattern) == 0)
      fail("{}: no such file or folder, and {}", pattern, unknown_name("pattern", pattern, names));
    loop::CaseFilter filter{{pattern}, {variant_.empty() ? "induced" : variant_}};
    if (!form_.empty()) filter.forms = {form_};
    const judge::Case wanted = loop::select_cases(judge::Oracles(), filter).front();
    const judge::Corpus corpus = CorpusOptions().open();
    return run_page(report::unpack_run(corpus, wanted), report::unpack_control(corpus, wanted));
  }

  report::Page run_page(const report::Run& run, const std::optional<report::Run>& twin) const {
    // A range is on the run's clock, and means nothing on its twin's.
    return trace_page(&run, input_.open({run.trace}), input_.narrows_events() ? std::nullopt : twin);
  }

  std::optional<report::Observed> observe_control(const report::Observed& first,
                                                  const std::optional<report::Run>& twin) const {
    const detect::Settings settings = thresholds_.settings();
    if (control_.empty())
      return twin ? std::optional(report::observe_beside(first, *twin, settings)) : std::nullopt;
    if (report::is_run_folder(control_))
      return report::observe_beside(first, report::read_run(control_), settings);
    report::Observed observed =
        report::observe(TraceInput{.symbol_dirs = input_.symbol_dirs}.open({control_}), settings);
    observed.label = "Control";
    return observed;
  }

  report::Page trace_page(const report::Run* run, const trace::Trace& trace,
                          const std::optional<report::Run>& twin) const {
    const detect::Settings settings = thresholds_.settings();
    report::Observed observed =
        run != nullptr ? report::observe(*run, trace, settings) : report::observe(trace, settings);
    const std::optional<report::Observed> control = observe_control(observed, twin);
    if (control && run == nullptr) observed.label = "Trace";
    print_warnings(observed.diagnosis.warnings);
    std::vector<Json> analyses;
    if (path_tid_) {
      // Whole, since a sleep in the range may begin before it and end after it.
      const trace::Trace whole = TraceInput{.symbol_dirs = input_.symbol_dirs}.open(
          run != nullptr ? std::vector{run->trace.string()} : input_.paths);
      analyses.push_back(
          report::critical_path_picture(whole, *path_tid_, observed.window, report::kFullDetail));
    }
    if (locks_) analyses.push_back(report::locks_picture(trace));
    if (blame_) analyses.push_back(report::blame_picture(trace));
    return report::trace_page(run != nullptr ? run->title() : input_.paths.front(), run, observed,
                              control ? &*control : nullptr, analyses);
  }

  TraceInput input_;
  ThresholdOptions thresholds_;
  std::string out_ = "report.html";
  std::string picture_, control_, variant_, form_;
  std::optional<std::int64_t> path_tid_;
  bool blame_ = false, locks_ = false;
};

const Registration<Report> kCommand("report",
                                    "Draw a pattern, a trace or a result as an HTML page or an SVG picture");

}  // namespace
}  // namespace patlab::cli
