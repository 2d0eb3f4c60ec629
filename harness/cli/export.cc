#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/plural.h"
#include "base/text.h"
#include "cli/option_tools.h"
#include "cli/output_folder.h"
#include "cli/threshold_options.h"
#include "cli/trace_input.h"
#include "detect/diagnosis.h"
#include "loop/ctf_copy.h"
#include "report/perfetto.h"

namespace patlab::cli {
namespace {

namespace fs = std::filesystem;
using analysis::Life;

constexpr std::size_t kMostPathsOfFindings = 8;

// The finding's first victim among threads, or else its first culprit.
bool is_sufferer(const Life& life, const detect::Finding& finding) {
  for (const auto* parties : {&finding.victims, &finding.culprits}) {
    const auto first = std::ranges::find(*parties, Party::Kind::kThread, &Party::kind);
    if (first == parties->end()) continue;
    return first->tid == life.thread.tid && finding.span && life.span.begin <= finding.span->end &&
           finding.span->begin <= life.span.end;
  }
  return false;
}

class Export final : public Command {
 public:
  Options options() override {
    Options options =
        join({input_.options(),
              {{"--format",
                &format_,
                "perfetto (the default), or ctf for Trace Compass",
                "NAME",
                false,
                {"perfetto", "ctf"}},
               {"--out", &out_, "The file or folder to write (default trace.pftrace, or trace-ctf)", "PATH"},
               {"--force", &force_, "Replace the Perfetto file if it is there"},
               {"--events", &events_, "Add locks, block requests and all other events to the Perfetto file"},
               {"--no-findings", &no_findings_, "Leave out the findings"},
               {"--host", &host_, "The host for the Perfetto file, where there are several", "NAME"}},
              thresholds_.options()});
    option_named(options, "--tid").help =
        "Show these threads' critical paths (default: each finding's victim)";
    option_named(options, "--pid").help = "Or those of these processes' threads";
    option_named(options, "--comm").help = "Or those of the threads of this name";
    return options;
  }

  int run() override {
    const bool as_ctf = format_ == "ctf";
    if (as_ctf && (input_.narrows_threads() || !host_.empty()))
      fail("--tid, --pid, --comm and --host are for --format perfetto; a CTF copy has every thread and host");
    if (out_.empty()) out_ = as_ctf ? "trace-ctf" : "trace.pftrace";
    const trace::Trace trace = input_.open();
    if (trace.sources().empty())
      fail("{}: counter totals have no timeline to export; `patlab detect` reads them", input_.paths.front());
    result_ = {{"format", format_}, {"out", out_}, {"clock", trace.clock()}};
    const std::string summary = as_ctf ? export_ctf(trace) : export_perfetto(trace);
    print_warnings(warnings_);
    result_["warnings"] = warnings_;
    print(input_.json ? json_document(result_) : fmt::format("Wrote {}: {}\n", printable(out_), summary));
    return kDone;
  }

 private:
  std::vector<detect::Finding> findings_of(const trace::Trace& trace) {
    std::vector<detect::Finding> findings;
    if (!no_findings_) findings = detect::diagnose(trace, thresholds_.settings()).findings;
    std::erase_if(findings, [](const detect::Finding& finding) { return !finding.span; });
    result_["findings"] = findings.size();
    return findings;
  }

  std::string export_ctf(const trace::Trace& trace) {
    const OutputFolder folder(out_, {});
    const std::vector<detect::Finding> findings = findings_of(trace);
    catch_interrupts();
    ScratchDir scratch(fs::absolute(folder.path()).parent_path());
    warnings_ = loop::write_ctf(trace, findings, scratch.path()).warnings;
    std::vector<std::string> traces;
    for (const fs::path& each : fs::directory_iterator(scratch.path())) traces.push_back(each.filename());
    std::ranges::sort(traces);
    scratch.rename_to(folder.path());
    result_["traces"] = traces;
    return fmt::format("{}\nIn Trace Compass, choose File > Import and then this folder.",
                       fmt::join(traces, ", "));
  }

  std::string export_perfetto(const trace::Trace& trace) {
    if (fs::is_directory(out_)) fail("{}: is a folder; name a file, or give --format ctf", out_);
    if (fs::exists(out_) && !fs::is_regular_file(out_)) fail("{}: is no regular file", out_);
    for (const std::string& path : input_.paths) {
      if (fs::exists(out_) && fs::equivalent(path, out_))
        fail("{}: is the trace itself; name another file", out_);
    }
    if (fs::exists(out_) && !force_)
      fail("{}: this file is there already; name another, or give --force", out_);
    const std::vector<trace::Trace> hosts = trace.split_by_host();
    const std::uint32_t host = choose_host(hosts);
    report::PerfettoContents contents{.findings = findings_of(hosts[host]), .events = events_};
    const analysis::Execution execution = add_paths(host, hosts[host], contents);
    catch_interrupts();
    make_folder(fs::absolute(out_).parent_path());
    const report::PerfettoSummary written = report::write_perfetto(hosts[host], contents, out_);
    warnings_.insert(warnings_.end(), written.read.warnings.begin(), written.read.warnings.end());
    result_["threads"] = written.threads;
    result_["critical_paths"] = Json::array();
    for (const auto& path : contents.paths)
      result_["critical_paths"].push_back(path.query.life->thread.party());

    return fmt::format("{}, {}, {}\nOpen it at https://ui.perfetto.dev", counted(written.threads, "thread"),
                       counted(contents.findings.size(), "finding"),
                       counted(contents.paths.size(), "critical path"));
  }

  std::uint32_t choose_host(const std::vector<trace::Trace>& hosts) const {
    std::vector<std::string> names(hosts.size());
    std::ranges::transform(hosts, names.begin(),
                           [](const auto& host) { return host.sources().front().host; });
    if (host_.empty() && names.size() > 1)
      fail("{}: a Perfetto file holds one host; give --host and one of: {}", input_.paths.front(),
           fmt::join(names, ", "));
    if (host_.empty()) return 0;
    if (std::ranges::count(names, host_) == 0) fail("{}", unknown_name("host", host_, names));
    return std::ranges::find(names, host_) - names.begin();
  }

  // The paths point into what this returns.
  analysis::Execution add_paths(std::uint32_t host, const trace::Trace& trace,
                                report::PerfettoContents& contents) {
    analysis::Execution execution;
    if (!input_.narrows_threads() && contents.findings.empty()) return execution;
    // Whole, since a sleep in the window may begin before it.
    std::vector<trace::Trace> hosts = input_.open().split_by_host();
    for (trace::Trace& each : hosts) each.narrow({INT64_MIN, INT64_MAX});
    try {
      execution = analysis::read_execution(hosts);
    } catch (const Error& error) {
      if (input_.narrows_threads()) throw;
      warnings_.push_back(fmt::format("no critical path: {}", error.what()));
      return execution;
    }
    execution.traffic.join(execution.graph, host);
    const Span window = input_.window(trace);
    const auto findings =
        std::span(contents.findings).first(std::min(contents.findings.size(), kMostPathsOfFindings));
    for (const Life& life : execution.graph.lives()) {
      const Span span{std::max(window.begin, life.span.begin), std::min(window.end, life.span.end)};
      const bool wanted =
          input_.narrows_threads()
              ? input_.keeps(life.thread.tid, life.thread.process(), life.thread.comm())
              : std::ranges::any_of(findings, [&](const auto& one) { return is_sufferer(life, one); });
      if (!wanted || life.host != host || span.begin >= span.end) continue;
      contents.paths.push_back(
          analysis::summarize_path(execution.graph, hosts, {.life = &life, .span = span, .timeline = true}));
    }
    return execution;
  }

  TraceInput input_;
  ThresholdOptions thresholds_;
  std::string format_ = "perfetto";
  std::string out_;
  std::string host_;
  bool force_ = false;
  bool events_ = false;
  bool no_findings_ = false;
  Json result_;
  std::vector<std::string> warnings_;
};

const Registration<Export> kExport("export",
                                   "Write any trace for Perfetto or Trace Compass, with its findings");

}  // namespace
}  // namespace patlab::cli
