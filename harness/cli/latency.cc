#include "report/latency.h"

#include "base/error.h"
#include "base/json.h"
#include "cli/option_tools.h"
#include "cli/trace_input.h"

namespace patlab::cli {
namespace {

class Latency final : public Command {
 public:
  Options options() override {
    Options options = input_.options();
    options.push_back({"--kind", &query_.kind, "What to measure", "KIND", true, analysis::latency_kinds()});
    options.push_back({"--part", &query_.part,
                       "Only queue or service (block), direct (compaction), user or kernel (lock)", "PART"});
    options.push_back(
        {"--by-thread", &query_.by_thread, "Break down by thread, not by system call, device or lock"});
    options.push_back(
        {"--top", &top_, "How many worst cases and rows of the breakdown to show (default 10)", "N"});
    return options;
  }

  int run() override {
    constexpr std::int64_t kMostRows = 10'000;
    query_.top = static_cast<std::size_t>(in_range(top_, 0, kMostRows, "--top"));
    if (input_.narrows_threads()) {
      query_.keeps = [this](const model::Thread& t) { return input_.keeps(t.tid, t.process(), t.comm()); };
    }
    const analysis::Latencies latencies = analysis::measure_latency(input_.open(), query_);
    print_warnings(latencies.warnings);
    print(input_.json ? json_document(report::latency_json(latencies)) : report::latency_text(latencies));
    return kDone;
  }

 private:
  TraceInput input_;
  analysis::LatencyQuery query_;
  std::int64_t top_ = 10;
};

const Registration<Latency> kLatency("latency",
                                     "Show how long wake-ups, requests, system calls or locks took");

}  // namespace
}  // namespace patlab::cli
