#include "report/html/observed.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/error.h"
#include "base/span_json.h"
#include "base/stored.h"
#include "loop/replay.h"
#include "loop/twins.h"

namespace patlab::report {
namespace {

namespace fs = std::filesystem;

// A control serves the cases of its own form. One that has no form serves them all.
bool is_control_of(const judge::Case& control, const judge::Case& twin) {
  return control.variant == "control" && twin.variant != "control" && control.pattern == twin.pattern &&
         (control.form == twin.form || control.form.empty());
}

Run unpack(const judge::Corpus& corpus, const judge::Label& label) {
  const fs::path folder = corpus.scratch() / label.checksum;
  if (!fs::exists(folder)) corpus.unpack(label, folder);
  return {folder, label.run.front()};
}

}  // namespace

const analysis::Survey& Observed::host(std::string_view name) const {
  const auto found = std::ranges::find(hosts, name, &analysis::Survey::host);
  return found == hosts.end() ? hosts.front() : *found;
}

Observed observe(const trace::Trace& trace, const detect::Settings& settings) {
  Observed observed;
  observed.diagnosis =
      detect::diagnose(trace, settings, {}, [&](model::Model& model) { observed.hosts.emplace_back(model); });
  observed.window = observed.diagnosis.span.value_or(Span{});
  return observed;
}

Observed observe_blindly(const trace::Trace& trace) {
  Observed observed;
  for (const trace::Trace& host : trace.split_by_host()) {
    model::Model model(host);
    const analysis::Survey& survey = observed.hosts.emplace_back(model);
    model.run();
    observed.window = observed.hosts.size() == 1 ? survey.span : hull(observed.window, survey.span);
  }
  return observed;
}

bool is_run_folder(const fs::path& folder) {
  return fs::is_regular_file(folder / "truth.json") && fs::is_directory(folder / "trace");
}

Run read_run(const fs::path& folder) {
  Run run{folder / "trace"};
  read_stored(folder / "truth.json", judge::kRunFormat, [&](const Json& json) {
    run.planted = judge::read_planted(json).front();
    run.seed = json.value("seed", run.seed);
  });
  return run;
}

Run unpack_run(const judge::Corpus& corpus, const judge::Case& wanted) {
  const loop::Labels labels = loop::recordings_of(corpus, wanted);
  if (labels.empty()) fail("the corpus has no run of {} {}", wanted.pattern, wanted.label());
  return unpack(corpus, loop::most_like(labels, wanted));
}

std::optional<Run> find_control(const fs::path& folder) {
  const judge::Case twin = read_run(folder).planted.what;
  // By name first: a stranger's run that happens to lie beside this one is no twin.
  for (const fs::path& parent : {folder, fs::canonical(folder).parent_path()}) {
    for (const std::string& name : {"control-" + twin.form, std::string("control")}) {
      if (!is_run_folder(parent / name)) continue;
      if (Run run = read_run(parent / name); is_control_of(run.planted.what, twin)) return run;
    }
  }
  return std::nullopt;
}

std::optional<Run> unpack_control(const judge::Corpus& corpus, const judge::Case& twin) {
  const std::optional<judge::Case> control = loop::Twins(judge::Oracles().of(twin.pattern), twin).opposite();
  if (!control || !is_control_of(*control, twin) || loop::recordings_of(corpus, *control).empty())
    return std::nullopt;
  return unpack_run(corpus, *control);
}

Observed observe(const Run& run, const trace::Trace& trace, const detect::Settings& settings) {
  Observed observed = observe(trace, settings);
  observed.planted = run.planted;
  observed.seed = run.seed;
  observed.label = run.planted.what.variant == "near-miss" ? "near miss" : run.planted.what.variant;
  observed.label[0] = absl::ascii_toupper(observed.label[0]);
  // Twins have their onset at the same time after the window opens. What comes before is the tracers' start.
  if (const fs::path file = run.trace / "recording.json"; fs::exists(file)) {
    interpret_json(file.string(), [&] {
      const Span window = get_span(read_json(file).value("window", Json::object())).value_or(Span{});
      if (overlap(window, observed.window) > 0)
        observed.window = {std::max(window.begin, observed.window.begin),
                           std::min(window.end, observed.window.end)};
    });
    observed.diagnosis.span = observed.window;
  }
  return observed;
}

Observed observe(const Run& run, const detect::Settings& settings) {
  return observe(run, trace::Trace::open({run.trace}), settings);
}

Observed observe_beside(const Observed& first, const Run& twin, const detect::Settings& settings) {
  Observed observed = observe(twin, settings);
  if (!first.planted || first.seed == twin.seed) return observed;
  const std::optional<Span> here = first.planted->truth.span, there = twin.planted.truth.span;
  if (here && there && overlap(*here, first.window) > 0 && overlap(*there, observed.window) > 0)
    observed.window.begin = there->begin - (here->begin - first.window.begin);
  return observed;
}

}  // namespace patlab::report
