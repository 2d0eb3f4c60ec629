#include "report/runs.h"

#include "base/error.h"
#include "base/json.h"
#include "base/stored.h"
#include "loop/replay.h"
#include "loop/twins.h"

namespace patlab::report {

namespace fs = std::filesystem;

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
  const judge::Label& label = loop::most_like(labels, wanted);
  const fs::path folder = corpus.scratch() / label.checksum;
  if (!fs::exists(folder)) corpus.unpack(label, folder);
  return {folder, label.run.front()};
}

std::optional<Run> find_control(const fs::path& folder) {
  const judge::Case twin = read_run(folder).planted.what;
  // By name first: a stranger's run that happens to lie beside this one is no twin.
  for (const fs::path& parent : {folder, fs::canonical(folder).parent_path()}) {
    for (const std::string& name : {"control-" + twin.form, std::string("control")}) {
      if (!is_run_folder(parent / name)) continue;
      if (Run run = read_run(parent / name); loop::is_control_of(run.planted.what, twin)) return run;
    }
  }
  return std::nullopt;
}

std::optional<Run> unpack_control(const judge::Corpus& corpus, const judge::Case& twin) {
  const std::optional<judge::Case> control = loop::Twins(judge::Oracles().of(twin.pattern), twin).opposite();
  if (!control || !loop::is_control_of(*control, twin) || loop::recordings_of(corpus, *control).empty())
    return std::nullopt;
  return unpack_run(corpus, *control);
}

}  // namespace patlab::report
