#include "model/counters.h"

#include <fmt/core.h>

#include "model/address_spaces.h"
#include "model/symbols.h"

namespace patlab::model {
namespace {

using trace::Counter;
using trace::CounterTable;

bool is_miss(Counter counter) { return counter == trace::kBranchMisses || counter >= trace::kCacheMisses; }

}  // namespace

Counters::Counters(Model& model) {
  tables_ = trace::read_counters(model.trace().other_files());
  for (const trace::EventType& type : model.trace().types()) {
    const auto counter = trace::counter_of(type.name);
    if (counter && is_miss(*counter) && !sampled_.contains(type.source)) count_samples(model, type.source);
  }
}

void Counters::count_samples(Model& model, std::uint32_t source) {
  Sampled& sampled = sampled_[source] = {tables_.size()};
  tables_.push_back({.path = model.trace().sources()[source].path});
  Symbols& symbols = model.use<Symbols>();
  const AddressSpaces& spaces = model.use<AddressSpaces>();
  const auto row_of = [this, &sampled, &symbols, &spaces](const trace::Event& event) -> CounterTable::Row& {
    auto& rows = tables_[sampled.table].rows;
    const std::int64_t pid = event[0].integer;
    const std::string function = symbols.find(pid, event[1].integer, event.time).name;
    const std::size_t row = function.empty()
                                ? sampled.by_process.try_emplace(pid, rows.size()).first->second
                                : sampled.by_function.try_emplace(function, rows.size()).first->second;
    if (row == rows.size())
      rows.push_back({function.empty() ? process_party(pid) : function_party(function)});
    if (function.empty()) rows[row].party.comm = spaces.comm(pid);
    Party& process = tables_[sampled.table].process;
    const bool alone = process.pid == pid || (!process.pid && process.comm.empty());
    process = alone ? process_party(pid, spaces.comm(pid)) : trace::every_process();
    return rows[row];
  };
  const auto& types = model.trace().types();
  std::array<std::string_view, trace::kCounterCount> bound;
  for (trace::TypeId id = 0; id < types.size(); ++id) {
    const auto counter = trace::counter_of(types[id].name);
    // An event that was asked for twice counts once.
    if (types[id].source != source || !counter || bound[*counter] == types[id].name) continue;
    bound[*counter] = types[id].name;
    const auto add = [row_of, counter = *counter](const trace::Event& event) {
      row_of(event).counts[counter] += static_cast<double>(static_cast<std::uint64_t>(event[2].integer));
    };
    if (model.bind(id, {"context.pid|context.tid", "context.ip", "context.period"}, add).available()) {
      tables_.back().counted.set(*counter);
    }
  }
}

Coverage Counters::coverage(const std::function<bool(const CounterTable&)>& usable,
                            std::string_view needs) const {
  Coverage coverage;
  if (tables_.empty()) {
    coverage.missing = "hardware counters were not recorded";
  } else if (std::ranges::none_of(tables_, usable)) {
    coverage.missing = fmt::format("not counted: {}", needs);
  }
  for (const auto& [source, sampled] : sampled_) {
    if (usable(tables_[sampled.table])) coverage.sources.push_back(source);
  }
  return coverage;
}

}  // namespace patlab::model
