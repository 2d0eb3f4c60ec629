#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "detect/finding.h"
#include "loop/lttng_layout.h"
#include "trace/ctf/writer.h"

namespace patlab::loop {

// Writes what it is given as CTF 1.8, in a folder for each source. Each host's best source of kernel events
// becomes an LTTng kernel trace. Times stay as they are.
class CtfCopy final : public trace::Sink {
 public:
  struct Options {
    // Asked about each type, with no field, and then about each of its fields.
    std::function<bool(const trace::EventType&, const trace::Field*)> leaves_out;
    std::string host;    // In place of the sources' own.
    Nanos earliest = 0;  // perf dates what it found at the start to the boot.
  };

  CtfCopy(const trace::Trace& trace, const std::filesystem::path& folder, const Options& options);

  // With the values of select_all().
  void on_events(std::span<const trace::Event> events) override;
  void on_loss(const trace::Loss& loss) override;
  void finish();

 private:
  struct Output {
    trace::ctf::Writer writer;
    trace::Tracer tracer;
    model::TaskStates states;
  };
  struct Plan {
    Output* output = nullptr;  // Null for a type that is left out.
    trace::TypeId type = 0;
    std::vector<std::pair<std::size_t, Recoding>> fields;
  };

  std::vector<trace::EventType> plan_types(const trace::Trace& trace, std::uint32_t source, bool as_kernel,
                                           const Options& options);

  std::deque<Output> outputs_;  // By source.
  std::vector<Plan> plans_;     // By type.
  std::vector<trace::Value> values_;
  Nanos earliest_;
};

// The whole trace, and a trace "findings" with an event at each end of each finding.
trace::ReadSummary write_ctf(const trace::Trace& trace, const std::vector<detect::Finding>& findings,
                             const std::filesystem::path& folder);

inline trace::Value text_value(std::string_view text) {
  return {static_cast<std::int64_t>(text.size()), text.empty() ? "" : text.data()};
}

}  // namespace patlab::loop
