// Writes a synthetic trace, for benchmarks and as a seed for fuzzing.
#include <absl/strings/str_split.h>

#include <span>
#include <string>

#include "base/error.h"
#include "testing/synthetic.h"

namespace patlab::testing {
namespace {

void set(Scenario& scenario, const std::string& setting) {
  const std::pair<std::string, std::string> words = absl::StrSplit(setting, '=');
  const auto& [key, value] = words;
  if (key == "cpus") {
    scenario.cpus = std::stoi(value);
  } else if (key == "threads") {
    scenario.threads = std::stoi(value);
  } else if (key == "frames") {
    scenario.frames = std::stoi(value);
  } else if (key == "locks") {
    scenario.locks = std::stoi(value);
  } else if (key == "relay") {
    scenario.relay = true;
  } else {
    fail("unknown setting '{}'", setting);
  }
}

void write(std::string_view format, const Scenario& scenario, const char* path) {
  if (format == "ctf") return write_ctf(scenario, path);
  if (format == "locking") return write_locking(scenario, path);
  if (format == "strings") return write_strings(scenario, path);
  if (format == "perf" || format == "perf-zstd") return write_perf(scenario, path, format == "perf-zstd");
  if (format == "ftrace") return write_ftrace(scenario, path);
  if (format == "dat") return write_trace_dat(scenario, path);
  if (format == "fields-1" || format == "fields-2") return write_every_field(format.back() - '0', path);
  fail("unknown format '{}'", format);
}

}  // namespace
}  // namespace patlab::testing

int main(int argc, char** argv) try {
  if (argc < 4) {
    patlab::fail(
        "usage: make-trace ctf|locking|strings|perf[-zstd]|ftrace|dat|fields-1|fields-2 TURNS PATH [cpus=N] "
        "[threads=N] [frames=N] [locks=N] [relay]");
  }
  patlab::testing::Scenario scenario{.turns = std::stoull(argv[2])};
  scenario.turns_in_a_buffer = std::min(scenario.turns_in_a_buffer, scenario.turns / 4 + 1);
  for (const char* setting : std::span(argv, argc).subspan(4)) patlab::testing::set(scenario, setting);
  patlab::testing::write(argv[1], scenario, argv[3]);
} catch (const std::exception& error) {
  fmt::print(stderr, "make-trace: {}\n", error.what());
  return 2;
}
