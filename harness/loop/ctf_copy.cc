#include "loop/ctf_copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "trace/select_all.h"

namespace patlab::loop {
namespace {

using trace::EventType;
using trace::Field;
using trace::Source;
using trace::Tracer;
using trace::ctf::Writer;

bool traces_kernel(const Source& source) {
  return source.tracer != Tracer::kLttngUser && source.tracer != Tracer::kOther;
}

bool is_best_of_kernel(const Source& source, const std::vector<Source>& all) {
  return traces_kernel(source) && std::ranges::none_of(all, [&](const Source& other) {
           const bool same_host = other.host == source.host || other.host.empty() || source.host.empty();
           return traces_kernel(other) && same_host && other.tracer < source.tracer;
         });
}

std::string domain_of(const Source& source, bool as_kernel) {
  constexpr std::array kDomains{"kernel", "ust", "perf", "ftrace", "other"};
  return kDomains[as_kernel ? 0 : static_cast<int>(source.tracer)];
}

// Trace Compass tells the kind of a trace by its domain, and the names of its events by the tracer.
Writer::Environment environment_of(const Source& source, const std::string& domain, const std::string& host) {
  Writer::Environment environment{{"domain", domain}};
  if (domain == "kernel" || domain == "ust") {
    environment.insert(environment.end(), {{"tracer_name", domain == "ust" ? "lttng-ust" : "lttng-modules"},
                                           {"tracer_major", 2},
                                           {"tracer_minor", 13}});
  }
  for (const auto& [key, value] : {std::pair{"hostname", host.empty() ? source.host : host},
                                   {"kernel_release", source.kernel_release},
                                   {"machine", source.machine}}) {
    if (!value.empty()) environment.emplace_back(key, value);
  }
  return environment;
}

// The writer puts a length of its own before each array.
bool is_length_of_array(const EventType& type, const Field& field) {
  if (!field.name.ends_with("_length")) return false;
  return std::ranges::any_of(type.fields, [&](const Field& array) {
    return array.kind == Field::Kind::kBytes && '_' + array.name + "_length" == field.name;
  });
}

void write_findings(const std::vector<detect::Finding>& findings, const std::filesystem::path& folder) {
  std::multimap<Nanos, std::pair<trace::TypeId, const detect::Finding*>> moments;
  for (const detect::Finding& finding : findings) {
    if (!finding.span) continue;
    moments.insert({finding.span->begin, {0, &finding}});
    moments.insert({finding.span->end, {1, &finding}});
  }
  if (moments.empty()) return;
  std::vector<Field> fields;
  for (const char* name : {"pattern", "culprits", "victims", "summary"})
    fields.push_back({name, Field::Kind::kText});
  Writer writer(folder, {},
                {{.name = "finding_begin", .fields = fields}, {.name = "finding_end", .fields = fields}});
  for (const auto& [time, moment] : moments) {
    const detect::Finding& finding = *moment.second;
    const std::string culprits = describe(finding.culprits), victims = describe(finding.victims);
    const std::string summary = printable(finding.summary);
    const std::array values{text_value(finding.pattern), text_value(culprits), text_value(victims),
                            text_value(summary)};
    writer.add(trace::Event{.time = time, .type = moment.first, .values = values.data()});
  }
  writer.finish();
}

}  // namespace

CtfCopy::CtfCopy(const trace::Trace& trace, const std::filesystem::path& folder, const Options& options)
    : plans_(trace.types().size()), earliest_(options.earliest) {
  std::map<std::string, int> copies;
  for (std::uint32_t index = 0; index < trace.sources().size(); ++index) {
    const Source& source = trace.sources()[index];
    const bool as_kernel = is_best_of_kernel(source, trace.sources());
    const std::string domain = domain_of(source, as_kernel);
    const int copy = ++copies[domain];
    outputs_.push_back(
        {Writer(folder / (copy == 1 ? domain : fmt::format("{}-{}", domain, copy)),
                environment_of(source, domain, options.host), plan_types(trace, index, as_kernel, options)),
         source.tracer, model::TaskStates(source.kernel_release)});
  }
  for (trace::TypeId id = 0; id < plans_.size(); ++id) {
    const EventType& type = trace.types()[id];
    if (!options.leaves_out || !options.leaves_out(type, nullptr)) plans_[id].output = &outputs_[type.source];
  }
}

// Sorted by name, so that the same events give the same metadata.
std::vector<EventType> CtfCopy::plan_types(const trace::Trace& trace, std::uint32_t source, bool as_kernel,
                                           const Options& options) {
  const auto kept = [&](const EventType& type, const Field* field) {
    return !options.leaves_out || !options.leaves_out(type, field);
  };
  const Tracer tracer = trace.sources()[source].tracer;
  std::multimap<std::string, trace::TypeId> by_name;
  for (trace::TypeId id = 0; id < plans_.size(); ++id) {
    const EventType& type = trace.types()[id];
    if (type.source == source && kept(type, nullptr))
      by_name.emplace(as_kernel ? lttng_name(type, tracer) : type.name, id);
  }
  std::vector<EventType> written;
  for (const auto& [name, id] : by_name) {
    const EventType& type = trace.types()[id];
    plans_[id].type = written.size();
    std::vector<Field>& fields = written.emplace_back(EventType{name}).fields;
    for (std::size_t i = 0; i < type.fields.size(); ++i) {
      if (!kept(type, &type.fields[i]) || is_length_of_array(type, type.fields[i])) continue;
      Field& field = fields.emplace_back(type.fields[i]);
      plans_[id].fields.emplace_back(i, as_kernel ? to_lttng_field(name, field, tracer) : Recoding::kNone);
    }
  }
  return written;
}

void CtfCopy::on_events(std::span<const trace::Event> events) {
  for (const trace::Event& event : events) {
    const Plan& plan = plans_[event.type];
    if (plan.output == nullptr) continue;
    values_.clear();
    for (const auto& [index, recoding] : plan.fields) {
      values_.push_back(recoding == Recoding::kNone
                            ? event[index]
                            : recode(recoding, event[index], plan.output->states, plan.output->tracer));
    }
    plan.output->writer.add(
        trace::Event{std::max(event.time, earliest_), plan.type, event.cpu, values_.data()});
  }
}

void CtfCopy::on_loss(const trace::Loss& loss) { outputs_[loss.source].writer.add(loss); }

void CtfCopy::finish() {
  for (Output& output : outputs_) output.writer.finish();
}

trace::ReadSummary write_ctf(const trace::Trace& trace, const std::vector<detect::Finding>& findings,
                             const std::filesystem::path& folder) {
  CtfCopy copy(trace, folder, {.earliest = trace.first_time().value_or(0)});
  trace::ReadSummary summary = trace.read(trace::select_all(trace), copy);
  copy.finish();
  write_findings(findings, folder / "findings");
  return summary;
}

}  // namespace patlab::loop
