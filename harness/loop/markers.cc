#include "loop/markers.h"

#include <fmt/core.h>

#include <map>

#include "record/division.h"

namespace patlab::loop {
namespace {

constexpr int kMarkers = 2;

struct MarkerCount final : trace::Sink {
  void on_events(std::span<const trace::Event> events) override {
    for (const trace::Event& event : events)
      seen[event.type] += event[0].integer == record::kMarkerTag ? 1 : 0;
  }
  void on_loss(const trace::Loss& /*loss*/) override { lossy = true; }

  std::map<trace::TypeId, int> seen;
  bool lossy = false;
};

}  // namespace

std::optional<std::string> lost_markers(const trace::Trace& trace) {
  trace::Selection selection;
  for (trace::TypeId id = 0; id < trace.types().size(); ++id) {
    const trace::EventType& type = trace.types()[id];
    if (type.name == record::kMarkerTracepoint || type.name == record::kMarkerLttngName)
      selection.wanted.push_back({id, {type.find("interval_sec")}});
  }
  if (selection.wanted.empty()) return std::nullopt;
  MarkerCount count;
  trace.read(selection, count);
  for (const trace::Selection::Wanted& wanted : selection.wanted) {
    if (count.seen[wanted.type] >= kMarkers) continue;
    return fmt::format(
        "{}{} has {} of the window's {} markers", count.lossy ? "events were lost, and " : "",
        trace.types()[wanted.type].name == record::kMarkerLttngName ? "LTTng's trace" : "perf's trace",
        count.seen[wanted.type], kMarkers);
  }
  return std::nullopt;
}

}  // namespace patlab::loop
