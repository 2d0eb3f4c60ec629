#include "analysis/thread_path.h"

#include <algorithm>

namespace patlab::analysis {

std::optional<PathSummary> path_of_thread(const trace::Trace& trace, std::int64_t tid,
                                          std::optional<Span> span, Execution& execution) {
  const std::vector<trace::Trace> hosts = trace.split_by_host();
  execution = read_execution(hosts);
  const auto& lives = execution.graph.lives();
  const auto life = std::ranges::find_if(lives, [&](const Life& each) {
    return each.thread.tid == tid && overlap(each.span, span.value_or(each.span)) > 0;
  });
  if (life == lives.end()) return std::nullopt;
  execution.traffic.join(execution.graph, life->host);
  const Span range = span.value_or(life->span);
  const Span lived{std::max(range.begin, life->span.begin), std::min(range.end, life->span.end)};
  return summarize_path(execution.graph, hosts, {.life = &*life, .span = lived, .timeline = true});
}

}  // namespace patlab::analysis
