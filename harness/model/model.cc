#include "model/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace patlab::model {
namespace {

constexpr auto kNowhere = std::string_view::npos;

int find_field(const trace::EventType& type, std::string_view names) {
  while (true) {
    const std::size_t bar = names.find('|');
    const auto field = std::ranges::find(type.fields, names.substr(0, bar), &trace::Field::name);
    if (field != type.fields.end()) return static_cast<int>(field - type.fields.begin());
    if (bar == kNowhere) return trace::Selection::kAbsent;
    names.remove_prefix(bar + 1);
  }
}

// ftrace drops the subsystem. LTTng does too, or joins it with '_' where the name does not start with it.
bool is_named(std::string_view name, const Probe& probe) {
  if (name == probe.name) return true;
  if (probe.kind != Probe::Kind::kTracepoint) return false;
  const std::size_t colon = probe.name.find(':');
  const std::string_view subsystem = probe.name.substr(0, colon);
  const std::string_view bare = probe.name.substr(colon + 1);
  if (name == bare || name == probe.lttng) return true;
  return name.size() == probe.name.size() && name.starts_with(subsystem) && name.ends_with(bare);
}

}  // namespace

Model::Model(const trace::Trace& trace)
    : trace_(trace),
      selected_(trace.types().size()),
      bindings_(trace.types().size()),
      first_texts_(trace.types().size(), -1) {
  hush_until_begin(losses);
}

std::vector<trace::TypeId> Model::types_of(const Probe& probe) const {
  const auto& types = trace_.types();
  const auto tracer = [&](trace::TypeId id) { return trace_.sources()[types[id].source].tracer; };
  std::vector<trace::TypeId> found;
  for (trace::TypeId id = 0; id < types.size(); ++id) {
    if (!is_named(types[id].name, probe)) continue;
    if (!found.empty() && tracer(id) < tracer(found.front())) found.clear();
    if (found.empty() || tracer(id) == tracer(found.front())) found.push_back(id);
  }
  return found;
}

const trace::Source* Model::source_of(const Probe& probe) const {
  const auto types = types_of(probe);
  return types.empty() ? nullptr : &trace_.sources()[trace_.types()[types.front()].source];
}

Coverage Model::bind(const Probe& probe, const Fields& fields, const Handler& handler) {
  Coverage coverage{.probes = {probe}};
  const auto types = types_of(probe);
  if (types.empty()) coverage.missing = fmt::format("{} was not recorded", probe.name);
  for (const trace::TypeId type : types) coverage = std::move(coverage) & bind(type, fields, handler);
  return coverage;
}

Coverage Model::bind(trace::TypeId id, const Fields& fields, const Handler& handler) {
  const trace::EventType& type = trace_.types()[id];
  std::vector<int> indexes;
  for (std::string_view names : fields) {
    const bool optional = names.ends_with('?');
    names.remove_suffix(optional ? 1 : 0);
    indexes.push_back(find_field(type, names));
    if (indexes.back() == trace::Selection::kAbsent && !optional) {
      return {.missing =
                  fmt::format("{}: event {} has no field {}", trace_.sources()[type.source].path.string(),
                              type.name, names.substr(0, names.find('|')))};
    }
  }
  bindings_[id].push_back({selected_[id].size(), handler, binds_from_start_});
  for (const int index : indexes) {
    if (first_texts_[id] < 0 && index >= 0 && type.fields[index].kind >= trace::Field::Kind::kText)
      first_texts_[id] = static_cast<int>(selected_[id].size());
    selected_[id].push_back(index);
  }
  return {.sources = {type.source}};
}

void Model::every(Nanos period, std::function<void(Span)> on_window) {
  windows_.push_back({std::max(period, kMicrosecond), std::move(on_window)});
}

void Model::close_windows(Nanos now) {
  const bool first = next_window_end_ == kBeforeFirstEvent;
  next_window_end_ = std::numeric_limits<Nanos>::max();
  for (Windows& windows : windows_) {
    if (first) windows.begin = now;
    const auto close = [&](Nanos length) {
      windows.on_window({windows.begin, windows.begin + length});
      windows.begin += length;
    };
    const Nanos ended = (now - windows.begin) / windows.period;
    if (ended > 0) close(windows.period);
    if (ended > 1) close((ended - 1) * windows.period);
    next_window_end_ = std::min(next_window_end_, windows.begin + windows.period);
  }
}

void Model::on_events(std::span<const trace::Event> events) {
  constexpr std::ptrdiff_t kAhead = 8;
  for (const trace::Event& event : events) {
    // Texts point into the file, which only the decoding core has touched.
    const trace::Event& later = (&event)[std::min(kAhead, &events.back() - &event)];
    if (const int text = first_texts_[later.type]; text >= 0) __builtin_prefetch(later[text].data);
    if (event.time >= next_window_end_) [[unlikely]]
      close_windows(event.time);
    for (const Binding& binding : bindings_[event.type]) {
      binding.handler({event.time, event.type, event.cpu, event.values + binding.first_value});
    }
  }
}

void Model::hush(bool hushed) {
  if (std::exchange(hushed_, hushed) == hushed) return;
  for (const auto& switch_audience : switch_audiences_) switch_audience();
}

void Model::on_earlier_events(std::span<const trace::Event> events) {
  hush(true);
  for (const trace::Event& event : events) {
    for (const Binding& binding : bindings_[event.type]) {
      if (binding.from_start)
        binding.handler({event.time, event.type, event.cpu, event.values + binding.first_value});
    }
  }
}

void Model::on_earlier_loss(const trace::Loss& loss) {
  hush(true);
  losses(loss);
}

void Model::on_window_begin(Nanos time) {
  hush(false);
  begin(time);
  close_windows(time);
}

trace::ReadSummary Model::run() {
  trace::Selection selection;
  for (trace::TypeId id = 0; id < bindings_.size(); ++id) {
    if (!bindings_[id].empty()) selection.wanted.push_back({id, selected_[id]});
  }
  trace::ReadSummary summary = trace_.read(selection, *this);
  const Span span = summary.span.value_or(Span{});
  if (next_window_end_ != kBeforeFirstEvent) {
    close_windows(span.end);
    for (const Windows& windows : windows_) {
      if (windows.begin <= span.end) windows.on_window({windows.begin, span.end});
    }
  }
  end(span);
  return summary;
}

}  // namespace patlab::model
