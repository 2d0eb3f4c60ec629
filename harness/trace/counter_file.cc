#include "trace/counter_file.h"

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "base/files.h"
#include "trace/counter_formats.h"

namespace patlab::trace {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::size_t kSniffed = 4096;

// The length of the JSON object of one count that starts the text, or 0.
std::size_t json_count_length(std::string_view text) {
  if (!text.starts_with('{')) return 0;
  text = text.substr(0, kLongestStatLine);
  const std::size_t end = text.find('}', text.find("\"counter-value\""));
  return end == kNowhere ? 0 : end + 1;
}

// Lines end in LF, CRLF or CR. A JSON object of perf's is one line, however an array of them is laid out.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (text = without_bom(text); !text.empty();) {
    const std::string_view item = text.substr(std::min(text.find_first_not_of("[, \t"), text.size()));
    std::size_t length = json_count_length(item);
    if (length > 0) text = item;
    if (length == 0)
      length = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    lines.push_back(trim(text.substr(0, length)));
    text.remove_prefix(length);
    take_prefix(text, "\r");
    take_prefix(text, "\n");
  }
  return lines;
}

}  // namespace

bool is_counter_file(std::string_view file) {
  const std::string_view head = file.substr(0, kSniffed);
  if (head.find('\0') != kNowhere) return false;
  const auto lines = lines_of(head);
  if (is_cachegrind(lines) || is_perf_stat(lines)) return true;
  // perf prints after the program that it ran. Only its text has a title to search for.
  std::string_view tail = file.substr(file.size() - std::min(file.size() - head.size() / 2, kSniffed));
  take_until(tail, '\n');
  if (is_perf_stat(lines_of(tail))) return true;
  const std::size_t title = file.find(kStatTitle);
  return title != kNowhere && is_perf_stat(lines_of(file.substr(file.rfind('\n', title) + 1, kSniffed)));
}

std::vector<CounterTable> parse_counters(std::string_view text, const std::filesystem::path& path) {
  const auto lines = lines_of(text);
  if (is_cachegrind(lines)) return {parse_cachegrind(lines, path)};
  if (is_perf_stat(lines)) return parse_perf_stat(lines, path);
  fail("{}: not the output of Cachegrind or of perf stat", path.string());
}

Party process_of_command(std::string_view command) {
  const std::string_view program = command.substr(0, command.find(' '));
  return {.kind = Party::Kind::kProcess, .comm = std::string(program.substr(program.rfind('/') + 1))};
}

std::vector<CounterTable> read_counters(const std::vector<std::filesystem::path>& files) {
  std::vector<CounterTable> tables;
  for (const std::filesystem::path& file : files) {
    for (CounterTable& table : parse_counters(read_file(file), file)) tables.push_back(std::move(table));
  }
  return tables;
}

std::string_view bare_event_name(std::string_view perf_event) {
  const std::size_t slash = perf_event.find('/');
  const std::string_view unit = perf_event.substr(0, slash);
  if (slash != std::string_view::npos &&
      (unit == "cpu" || unit.starts_with("cpu_") || unit.starts_with("arm"))) {
    perf_event.remove_prefix(slash + 1);
  }
  return perf_event.substr(0, perf_event.find_first_of(":/,"));
}

std::optional<Counter> counter_of(std::string_view perf_event) {
  static constexpr std::pair<std::string_view, Counter> kEvents[] = {
      {"cycles", kCycles},
      {"cpu-cycles", kCycles},
      {"task-clock", kCpuNanos},
      {"instructions", kInstructions},
      {"branches", kBranches},
      {"branch-instructions", kBranches},
      {"branch-misses", kBranchMisses},
      {"dtlb-loads", kLoads},
      {"cache-misses", kCacheMisses},
      {"llc-load-misses", kCacheLoadMisses},
      {"llc-loads-misses", kCacheLoadMisses},
      {"dtlb-load-misses", kDataTlbMisses},
      {"dtlb-loads-misses", kDataTlbMisses},
      {"itlb-load-misses", kCodeTlbMisses},
      {"itlb-loads-misses", kCodeTlbMisses},
  };
  const std::string name = absl::AsciiStrToLower(std::string(bare_event_name(perf_event)));
  for (const auto& [known, counter] : kEvents) {
    if (name == known) return counter;
  }
  return std::nullopt;
}

}  // namespace patlab::trace
