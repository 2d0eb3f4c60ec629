#include "report/perfetto.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "report/perfetto/details.h"

namespace patlab::report {
namespace {

using perfetto::Argument;

void add_findings(perfetto::File& file, std::vector<detect::Finding> findings) {
  std::erase_if(findings, [](const detect::Finding& finding) { return !finding.span; });
  std::ranges::stable_sort(findings, {}, [](const detect::Finding& finding) { return finding.span->begin; });
  perfetto::Lanes lanes;
  for (const detect::Finding& finding : findings) {
    std::vector<Argument> arguments{{"summary", finding.summary},
                                    {"culprits", describe(finding.culprits)},
                                    {"victims", describe(finding.victims)},
                                    {"advice", finding.advice}};
    if (!finding.function.empty()) arguments.push_back({"function", finding.function});
    for (const detect::Evidence& evidence : finding.evidence)
      arguments.push_back({evidence.name, evidence.value});
    lanes.add(file, "Findings", 0, *finding.span, finding.pattern, arguments);
  }
}

void add_path(perfetto::File& file, const analysis::PathSummary& path) {
  const perfetto::Track track = file.new_track();
  file.describe(track, "Critical path of " + describe(path.query.life->thread.party()));
  for (const analysis::PathSegment& segment : path.timeline) {
    const model::Thread& thread = segment.life->thread;
    std::vector<Argument> arguments{{"tid", std::int64_t{thread.tid}}};
    if (!segment.function.empty()) arguments.push_back({"function", segment.function});
    file.slice(track, segment.span,
               fmt::format("{} ({}): {}", thread.comm(), thread.tid, name_of(segment.edge)), arguments);
  }
}

}  // namespace

PerfettoSummary write_perfetto(const trace::Trace& trace, const PerfettoContents& contents,
                               const std::filesystem::path& path) {
  perfetto::File file(path);
  add_findings(file, contents.findings);
  for (const analysis::PathSummary& each : contents.paths) add_path(file, each);

  model::Model model(trace);
  perfetto::ThreadTracks threads(model, file);
  std::optional<perfetto::Details> details;
  if (contents.events || !model.use<model::Threads>().coverage().available())
    details.emplace(model, file, threads);
  perfetto::Lanes gaps;
  model.losses.connect([&](const trace::Loss& loss) {
    const Argument cpu{"cpu", std::int64_t{loss.cpu}};
    gaps.add(file, "Lost events", 0, loss.span, loss.count > 0 ? fmt::format("{} lost", loss.count) : "lost",
             {&cpu, loss.cpu < 0 ? 0U : 1U});
  });
  trace::ReadSummary read = model.run();
  threads.finish();
  file.finish();
  return {threads.size(), std::move(read)};
}

}  // namespace patlab::report
