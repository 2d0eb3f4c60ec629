#include "report/html/observed.h"

#include <algorithm>

#include "record/description.h"
#include "report/story.h"

namespace patlab::report {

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

Observed observe(const Run& run, const trace::Trace& trace, const detect::Settings& settings) {
  Observed observed = observe(trace, settings);
  observed.planted = run.planted;
  observed.seed = run.seed;
  observed.label = title_of(run.planted.what);
  // Twins have their onset at the same time after the window opens. What comes before is the tracers' start.
  if (const auto window = record::recorded_window(run.trace)) {
    if (overlap(*window, observed.window) > 0)
      observed.window = {std::max(window->begin, observed.window.begin),
                         std::min(window->end, observed.window.end)};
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
