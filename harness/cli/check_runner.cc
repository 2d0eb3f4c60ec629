#include "cli/check_runner.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/json.h"
#include "cli/output_folder.h"

namespace patlab::cli {

loop::CheckResult run_cases(const std::string& command, LoopOptions& options, const judge::Oracles& oracles,
                            const std::vector<judge::Case>& cases, Shard shard) {
  report::Progress progress;
  loop::Runner runner = options.runner(oracles, progress);
  const OutputFolder folder(options.out, command);
  std::string step;
  const auto announce = [&](const loop::CheckResult& so_far, const judge::Case& next, Nanos time_left) {
    step = fmt::format("[{:>2}/{}, {} left] {} {}", so_far.cases.size() + 1, so_far.planned,
                       report::minutes_and_seconds(time_left), next.pattern, next.label());
    progress.status(step + " ...");
  };
  // After every case, so that an interrupted check keeps what it has.
  const auto save = [&](const loop::CheckResult& so_far) {
    progress.line(fmt::format("{}: {}", step, report::verdict_of(so_far.cases.back())));
    write_file(so_far.folder / "check.json", json_document(report::check_json(so_far, options.reproducer())));
    write_file(so_far.folder / "junit.xml", report::check_junit(so_far, options.reproducer()));
  };
  loop::CheckResult check =
      loop::run_check(runner, cases, shard, options.seed(), folder.path(), {announce, save});
  progress.line("");
  return check;
}

int show_check(const loop::CheckResult& check, const judge::Oracles& oracles,
               const report::Reproducer& reproduce, bool json, const std::string& junit) {
  print(json ? json_document(report::check_json(check, reproduce))
             : report::check_text(check, oracles, reproduce));
  if (!junit.empty()) write_file(junit, report::check_junit(check, reproduce));
  return check.passed() ? kDone : kCheckFailed;
}

}  // namespace patlab::cli
