#include "judge/contestant.h"

#include <sys/resource.h>

#include "base/error.h"
#include "base/json.h"
#include "base/process.h"
#include "base/stored.h"
#include "detect/diagnosis_json.h"
#include "judge/examiner.h"

namespace patlab::judge {
namespace {

constexpr rlim_t kLargestOutput = rlim_t{256} << 20;
constexpr std::size_t kErrorLinesShown = 12;

std::vector<std::string> claimed(std::vector<std::string> patterns) {
  for (const std::string& pattern : patterns) detect::find_pattern(pattern);
  return patterns.empty() ? detect::pattern_names() : std::move(patterns);
}

detect::Diagnosis parse_answer(const std::string& text, Nanos wall_clock_offset) {
  const Json json = parse_json(text, "the detector's output");
  detect::Diagnosis diagnosis;
  interpret_json("the detector's output", [&] { json.get_to(diagnosis); });
  if (diagnosis.clock != "realtime") return diagnosis;
  for (detect::Finding& finding : diagnosis.findings) {
    if (finding.span)
      finding.span = Span{finding.span->begin - wall_clock_offset, finding.span->end - wall_clock_offset};
  }
  return diagnosis;
}

detect::Diagnosis ask(const std::string& command, Nanos deadline, const trace::Trace& trace,
                      const std::filesystem::path& path) {
  const Nanos offset = trace.wall_clock_offset();
  const Capture out;
  const Capture err;
  const auto limit_output = [] {
    const rlimit limit{kLargestOutput, kLargestOutput};
    return setrlimit(RLIMIT_FSIZE, &limit) == 0;
  };
  Process detector({.argv = {"sh", "-c", command + " \"$1\"", "sh", path},
                    .environment = {{"PATLAB_CLOCK_OFFSET_NS", std::to_string(offset)}},
                    .fds = {{1, out.fd()}, {2, err.fd()}},
                    .prepare = limit_output});
  std::string fault;
  try {
    const Exit exit = detector.wait(Deadline(deadline));
    if (!exit.ok()) fail("the detector {}", exit.text());
    return parse_answer(out.text(), offset);
  } catch (const Timeout&) {
    fault = "the detector did not finish within " + format_duration(deadline);
  } catch (const Error& error) {
    fault = error.what();
  }
  fail("{}\n{}", fault, last_lines(err.text(), kErrorLinesShown));
}

}  // namespace

Contestant own_detectors(const detect::Settings& settings, std::vector<std::string> patterns) {
  const std::vector<std::string> analyses = patterns.empty() ? analysis_names() : std::vector<std::string>();
  patterns = claimed(std::move(patterns));
  return {"patlab", patterns,
          [settings, patterns](const trace::Trace& trace, const std::filesystem::path&) {
            return detect::diagnose(trace, settings, patterns);
          },
          true, analyses};
}

Contestant external_detector(const std::string& command, Nanos deadline, std::vector<std::string> patterns) {
  return {command, claimed(std::move(patterns)), std::bind_front(ask, command, deadline)};
}

}  // namespace patlab::judge
