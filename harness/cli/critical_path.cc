#include "report/critical_path.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/option_tools.h"
#include "cli/trace_input.h"

namespace patlab::cli {
namespace {

using analysis::ExecutionGraph;
using analysis::Life;

void warn_about_clocks(analysis::Execution& execution) {
  for (const analysis::Host& host : execution.graph.hosts()) {
    const char* trouble = !host.clock           ? "no packet ties it to the thread's host, so it is left out"
                          : host.crossings == 0 ? nullptr
                          : !host.clock->slack
                              ? "packets went one way only, so the fastest is taken as instant"
                          : *host.clock->slack < 0 ? "no steady clock fits all of its packets"
                                                   : nullptr;
    if (trouble != nullptr) execution.warnings.push_back(fmt::format("host {}: {}", host.name, trouble));
  }
}

class CriticalPath final : public Command {
 public:
  Options options() override {
    Options options =
        join({input_.options(),
              {{"--host", &host_, "The thread's host, where there are several", "NAME"},
               {"--algorithm",
                &algorithm_,
                "How to follow wake-ups (default bounded)",
                "NAME",
                false,
                {analysis::kAlgorithmNames.begin(), analysis::kAlgorithmNames.end()}},
               {"--compare", &query_.compare, "Measure how far the bounded path is from the unbounded one"},
               {"--timeline", &query_.timeline, "List every segment, in order"},
               {"--top", &top_, "How many rows of each list to show; 0 for all (default 10)", "N"}}});
    option_named(options, "--tid").help = "The thread whose path to follow";
    option_named(options, "--pid").help = "Or the first thread of this process";
    option_named(options, "--comm").help = "Or the one thread of this name";
    return options;
  }

  int run() override {
    if (!input_.narrows_threads())
      fail("name a thread with --tid, --pid or --comm; `patlab threads` lists them");
    if (top_ < 0) fail("--top must not be negative");
    query_.top = top_ == 0 ? SIZE_MAX : static_cast<std::size_t>(top_);
    query_.algorithm = static_cast<analysis::Algorithm>(
        std::ranges::find(analysis::kAlgorithmNames, algorithm_) - analysis::kAlgorithmNames.begin());
    const std::vector<trace::Trace> hosts = open_hosts();
    analysis::Execution execution = analysis::read_execution(hosts);
    choose_thread(execution.graph, hosts);
    warn_about_absent_threads(execution);
    execution.traffic.join(execution.graph, query_.life->host);
    warn_about_clocks(execution);
    const analysis::PathSummary path = analysis::summarize_path(execution.graph, hosts, query_);

    print_warnings(execution.warnings);
    print(input_.json
              ? json_document(report::critical_path_json(execution, path, hosts[query_.life->host].clock()))
              : report::critical_path_text(execution, path));
    return kDone;
  }

 private:
  // Each host by itself, since their clocks may be unrelated. Whole, since a sleep in the range may begin
  // before it and end after it.
  std::vector<trace::Trace> open_hosts() const {
    const TraceInput whole{.paths = input_.paths, .symbol_dirs = input_.symbol_dirs};
    if (input_.paths.size() == 1) return whole.open().split_by_host();
    std::map<std::string, std::vector<std::string>> paths;
    for (const std::string& path : input_.paths) {
      const trace::Trace trace = whole.open({path});
      paths[trace.sources().empty() ? "" : trace.sources().front().host].push_back(path);
    }
    if (paths.contains("")) return whole.open().split_by_host();
    std::vector<trace::Trace> hosts;
    for (const auto& [name, its_paths] : paths) {
      std::ranges::move(whole.open(its_paths).split_by_host(), std::back_inserter(hosts));
    }
    return hosts;
  }

  bool is_named(const ExecutionGraph& graph, const Life& life, const TraceInput& by) const {
    const model::Thread& thread = life.thread;
    return (host_.empty() || graph.hosts()[life.host].name == host_) &&
           by.keeps(thread.tid, thread.tid == thread.process() ? thread.tid : -1, thread.comm());
  }

  void warn_about_absent_threads(analysis::Execution& execution) const {
    const auto look_for = [&](const TraceInput& one, const std::string& option) {
      const auto named = [&](const Life& life) { return is_named(execution.graph, life, one); };
      if (std::ranges::none_of(execution.graph.lives(), named))
        execution.warnings.push_back(fmt::format("{}: no thread matches {}", input_.paths.front(), option));
    };
    for (const std::int64_t tid : input_.tids) look_for({.tids = {tid}}, fmt::format("--tid {}", tid));
    for (const std::int64_t pid : input_.pids) look_for({.pids = {pid}}, fmt::format("--pid {}", pid));
    for (const std::string& comm : input_.comms)
      look_for({.comms = {comm}}, fmt::format("--comm '{}'", comm));
  }

  void choose_thread(const ExecutionGraph& graph, const std::vector<trace::Trace>& hosts) {
    std::vector<std::string> names;
    for (const analysis::Host& host : graph.hosts()) names.push_back(host.name);
    if (!host_.empty() && std::ranges::count(names, host_) == 0)
      fail("{}", unknown_name("host", host_, names));

    std::vector<const Life*> named, in_range;
    std::map<std::uint32_t, Span> windows;
    for (const Life& life : graph.lives()) {
      if (!is_named(graph, life, input_)) continue;
      named.push_back(&life);
      if (!windows.contains(life.host)) windows[life.host] = input_.window(hosts[life.host]);
      const Span window = windows[life.host];
      if (window.begin == window.end) fail("the range is empty: it ends where it begins");
      const Span span{std::max(window.begin, life.span.begin), std::min(window.end, life.span.end)};
      if (span.begin >= span.end) continue;
      in_range.push_back(query_.life = &life);
      query_.span = span;
    }
    const std::string& path = input_.paths.front();
    if (named.empty()) fail("{}: no such thread was scheduled; `patlab threads` lists those that were", path);
    if (in_range.empty()) fail("{}: the thread did not live in that range:{}", path, list(graph, named));
    if (in_range.size() > 1) {
      fail("{}: {} threads match; pick one with --tid, --host, or --begin and --end:{}", path,
           in_range.size(), list(graph, in_range));
    }
  }

  static std::string list(const ExecutionGraph& graph, std::span<const Life* const> lives) {
    constexpr std::size_t kMostListed = 10;
    std::string text;
    for (const Life* life : lives.first(std::min(lives.size(), kMostListed))) {
      text += fmt::format("{} {} ({} to {})", text.empty() ? "" : ",", report::life_name(graph, *life),
                          format_timestamp(life->span.begin), format_timestamp(life->span.end));
    }
    return text;
  }

  TraceInput input_;
  analysis::PathQuery query_;
  std::string host_;
  std::string algorithm_ = "bounded";
  std::int64_t top_ = 10;
};

const Registration<CriticalPath> kCriticalPath(
    "critical-path", "Show what a thread's time went to, through all it waited for");

}  // namespace
}  // namespace patlab::cli
