#include "base/span_json.h"
#include "model/losses_json.h"
#include "report/critical_path.h"

namespace patlab::report {
namespace {

class Writer {
 public:
  Writer(const analysis::ExecutionGraph& graph, Span span) : graph_(graph), span_(span) {}

  double share(Nanos time) const { return ratio(time, span_.length()); }

  Json thread(const analysis::Life* life) const {
    Json json{{"tid", life->thread.tid}, {"comm", life->thread.comm()}};
    if (life->thread.pid != 0) json["pid"] = life->thread.pid;
    if (graph_.hosts().size() > 1) json["host"] = graph_.hosts()[life->host].name;
    return json;
  }

  Json thread(const analysis::Life* life, Nanos time) const {
    Json json = thread(life);
    json["share"] = share(time);
    json["time_ns"] = time;
    return json;
  }

  Json states(const analysis::EdgeTimes& times) const {
    Json json = Json::object();
    for (std::size_t edge = 0; edge < times.size(); ++edge) {
      if (times[edge] > 0) json[name_of(static_cast<analysis::Edge>(edge))] = share(times[edge]);
    }
    return json;
  }

  Json segments(const std::vector<analysis::PathSegment>& all) const {
    Json list = Json::array();
    for (const analysis::PathSegment& segment : all) {
      Json& json = list.emplace_back(thread(segment.life));
      put_span(json, segment.span);
      json["state"] = name_of(segment.edge);
      if (!segment.function.empty()) json["function"] = segment.function;
    }
    return list;
  }

  Json comparison(const analysis::PathComparison& comparison) const {
    Json json{{"other_thread_share", share(comparison.other_thread)},
              {"moved_share", share(comparison.moved)},
              {"by_thread", Json::array()}};
    for (const auto& row : comparison.threads) {
      Json& entry = json["by_thread"].emplace_back(thread(row.life));
      entry["bounded"] = share(row.bounded);
      entry["unbounded"] = share(row.unbounded);
    }
    return json;
  }

  Json hosts() const {
    Json list = Json::array();
    for (const analysis::Host& host : graph_.hosts()) {
      Json& json = list.emplace_back(Json{{"name", host.name}, {"aligned", host.clock.has_value()}});
      if (!host.clock || host.crossings == 0) continue;
      json["packets"] = host.crossings;
      json["offset_ns"] = host.clock->offset;
      json["offset_at_ns"] = host.clock->pivot;
      json["drift"] = host.clock->drift;
      if (host.clock->slack) json["slack_ns"] = *host.clock->slack;
    }
    return list;
  }

 private:
  const analysis::ExecutionGraph& graph_;
  Span span_;
};

}  // namespace

Json critical_path_json(const analysis::Execution& execution, const analysis::PathSummary& path,
                        std::string_view clock) {
  const Writer writer(execution.graph, path.query.span);
  Json json{{"clock", clock}};
  put_span(json, path.query.span);
  json["thread"] = writer.thread(path.query.life);
  json["algorithm"] = analysis::kAlgorithmNames[static_cast<int>(path.query.algorithm)];
  json["found"] = path.found;
  json["by_thread"] = Json::array();
  for (const analysis::ThreadShare& row : path.by_thread) {
    json["by_thread"].emplace_back(writer.thread(row.life, row.total))["by_state"] =
        writer.states(row.by_state);
  }
  json["by_state"] = writer.states(path.by_state);
  json["longest"] = writer.segments(path.longest);
  json["preempted_by"] = Json::array();
  for (const auto& [life, time] : path.preempters) json["preempted_by"].push_back(writer.thread(life, time));
  json["waits"] = Json::array();
  for (const analysis::WaitSite& site : path.waits) {
    Json& entry = json["waits"].emplace_back(writer.thread(site.life, site.time));
    entry["function"] = site.function;
    entry["count"] = site.count;
  }
  if (path.query.timeline) json["timeline"] = writer.segments(path.timeline);
  if (path.comparison) json["comparison"] = writer.comparison(*path.comparison);
  if (execution.graph.hosts().size() > 1) json["hosts"] = writer.hosts();
  put_losses(json, execution.losses);
  json["warnings"] = execution.warnings;
  return json;
}

}  // namespace patlab::report
