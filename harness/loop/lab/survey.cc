#include "loop/lab/survey.h"

#include "base/tracers.h"
#include "loop/lab/roles.h"
#include "model/stacks.h"
#include "model/symbols.h"
#include "model/threads.h"
#include "trace/counter_file.h"

namespace patlab::loop::lab {
namespace {

std::pair<std::int64_t, std::uint64_t> key_of(std::int64_t pid, std::uint64_t address) {
  return {model::is_kernel_address(address) ? 0 : pid, address};
}

std::optional<Spot> spot_of(const model::Symbol& symbol, std::uint64_t address, bool is_code) {
  if (symbol.binary.empty() || symbol.offset >= kSymbolSize || (symbol.name.empty() && !is_code))
    return std::nullopt;
  Spot spot{std::string(kProgramImage), symbol.name,
            symbol.name.empty() ? address % kSymbolSize : symbol.offset, is_code};
  if (model::is_kernel_address(address)) {
    spot.image = symbol.binary == kKernelImage ? kKernelImage : kModuleImage;
  } else if (symbol.system) {
    const bool is_file = symbol.binary.starts_with('/');
    spot.image = is_file ? "/usr/lib" + symbol.binary.substr(symbol.binary.rfind('/')) : symbol.binary;
  }
  return spot;
}

void survey_events(const trace::Trace& trace, Survey& survey) {
  model::Model model(trace);
  auto& symbols = model.use<model::Symbols>();
  auto& threads = model.use<model::Threads>();
  std::string unused;
  for (trace::TypeId id = 0; id < trace.types().size(); ++id) {
    model::Model::Fields fields;
    for (const trace::Field& field : trace.types()[id].fields) fields.emplace_back(field.name);
    model.bind(id, fields, [&, roles = Roles(trace.types()[id])](const trace::Event& event) {
      const std::int64_t pid = roles.pid(event);
      const AddressMap note = [&](std::uint64_t address, bool is_code) {
        const auto [entry, is_new] = survey.spots.try_emplace(key_of(pid, address));
        if (is_new) entry->second = spot_of(symbols.find(pid, address, event.time), address, is_code);
        return address;
      };
      for (std::size_t i = 0; i < roles.of_fields.size(); ++i) {
        if (roles.of_fields[i] >= Role::kData) map_addresses(roles.of_fields[i], event[i], note, unused);
      }
    });
  }
  const auto note_thread = [&](const model::Thread& thread) {
    survey.tasks.push_back(thread.party());
    const bool of_inducer = thread.comm().find("patlab") != std::string_view::npos;
    if (thread.kernel ? !of_inducer : is_tracer("/patlab/" + threads.process_party(thread).comm))
      survey.harmless_names.emplace(thread.comm());
  };
  threads.retired.connect([&](const model::ThreadMoment& gone) { note_thread(gone.thread); });
  model.run();
  threads.for_each(note_thread);
}

}  // namespace

Survey::Survey(const trace::Trace& trace) : begin(trace.first_time().value_or(0)) {
  survey_events(trace, *this);
  for (const trace::CounterTable& table : trace::read_counters(trace.other_files())) {
    tasks.push_back(table.process);
    for (const trace::CounterTable::Row& row : table.rows) {
      if (row.party.kind == Party::Kind::kFunction) counted_functions.insert(row.party.name);
    }
  }
}

const std::optional<Spot>* Survey::find(std::int64_t pid, std::uint64_t address) const {
  const auto found = spots.find(key_of(pid, address));
  return found == spots.end() ? nullptr : &found->second;
}

void add_to_atlas(Atlas& atlas, const Survey& survey) {
  for (const auto& [address, spot] : survey.spots) {
    if (!spot) continue;
    auto& image = atlas[spot->image];
    if (!spot->symbol.empty()) image[spot->symbol] |= spot->is_code;
  }
  for (const std::string& name : survey.counted_functions) atlas[std::string(kCountedImage)][name] = true;
}

}  // namespace patlab::loop::lab
