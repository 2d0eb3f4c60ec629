#include "loop/lab/blind_copy.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/demangle.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "loop/ctf_copy.h"
#include "loop/lab/roles.h"
#include "loop/lab/symbol_files.h"
#include "model/stacks.h"
#include "record/description.h"
#include "trace/counter_file.h"
#include "trace/select_all.h"

namespace patlab::loop::lab {
namespace {

namespace fs = std::filesystem;
using trace::Event;
using trace::Value;

constexpr const char* kHost = "lab";

trace::EventType mapping_type() {
  using Kind = trace::Field::Kind;
  return {.name = "perf:mmap",
          .fields = {{"pid"},
                     {.name = "start", .kind = Kind::kUnsigned, .hex = true},
                     {"len"},
                     {"pgoff"},
                     {"filename", Kind::kText}}};
}

class BlindEvents final : public trace::Sink {
 public:
  BlindEvents(const trace::Trace& trace, Disguise& disguise, const fs::path& folder)
      : types_(trace.types()),
        roles_(types_.begin(), types_.end()),
        disguise_(disguise),
        begin_(disguise.time(disguise.survey().begin)),
        copy_(trace, folder, {.leaves_out = is_left_out, .host = kHost, .earliest = begin_}),
        mappings_(folder / "mappings", {{"hostname", kHost}}, {mapping_type()}) {}

  void on_events(std::span<const Event> events) override {
    for (const Event& event : events) add(event);
  }
  void on_loss(const trace::Loss& loss) override {
    copy_.on_loss({{disguise_.time(loss.span.begin), disguise_.time(loss.span.end)},
                   loss.source,
                   loss.cpu,
                   loss.count});
  }
  void finish() {
    copy_.finish();
    mappings_.finish();
  }

 private:
  void add(const Event& event) {
    const Roles& roles = roles_[event.type];
    const std::size_t count = roles.of_fields.size();
    values_.resize(count);
    if (buffers_.size() < count) buffers_.resize(count);
    pid_ = roles.pid(event);
    now_ = disguise_.time(event.time);
    for (std::size_t i = 0; i < count; ++i) values_[i] = disguised(roles.of_fields[i], event[i], buffers_[i]);
    const Event blind{now_, event.type, event.cpu, values_.data()};
    copy_.on_events({&blind, 1});
    // A fork or an exec may have ended its mappings.
    if (types_[event.type].side_band) mapped_.erase(event[0].integer);
  }

  Value disguised(Role role, const Value& value, std::string& buffer) {
    switch (role) {
      case Role::kPlain: return value;
      case Role::kId: return {disguise_.id(value.integer)};
      case Role::kIds: return ids(value, buffer);
      case Role::kThreadName: return text_value(buffer = disguise_.thread_name(value.text()));
      case Role::kPath: return text_value(buffer = disguise_.path(value.text()));
      case Role::kDiskName: return text_value(buffer = disguise_.disk_name(value.text()));
      case Role::kDevice: return {disguise_.device(value.integer)};
      case Role::kDeviceText: return text_value(buffer = disguise_.device(value.text()));
      case Role::kPort: return {disguise_.port(value.integer)};
      case Role::kTime: return {disguise_.time(value.integer)};
      default:
        return map_addresses(role, value, [this](std::uint64_t old, bool) { return address(old); }, buffer);
    }
  }

  Value ids(const Value& value, std::string& buffer) {
    buffer = value.bytes();
    for (std::size_t at = 0; at + sizeof(std::int32_t) <= buffer.size(); at += sizeof(std::int32_t)) {
      std::int32_t id = 0;
      std::memcpy(&id, &buffer[at], sizeof id);
      id = static_cast<std::int32_t>(disguise_.id(id));
      std::memcpy(&buffer[at], &id, sizeof id);
    }
    return text_value(buffer);
  }

  // Every process maps every image, just before it first needs one.
  std::uint64_t address(std::uint64_t old) {
    if (pid_ > 0 && !model::is_kernel_address(old) && mapped_.insert(pid_).second) {
      for (const Disguise::Image& image : disguise_.images()) {
        if (model::is_kernel_address(image.base) || image.path == kCountedImage) continue;
        const auto start = static_cast<std::int64_t>(image.base);
        const auto end = static_cast<std::int64_t>(image.address(image.symbols.size()));
        const std::array<Value, 5> values{
            {{disguise_.id(pid_)}, {start}, {end - start}, {0}, text_value(image.path)}};
        mappings_.add(Event{.time = std::max(now_ - 1, begin_ + 1), .values = values.data()});
      }
    }
    return disguise_.address(pid_, old);
  }

  const std::vector<trace::EventType>& types_;
  std::vector<Roles> roles_;
  Disguise& disguise_;
  Nanos begin_;
  CtfCopy copy_;
  trace::ctf::Writer mappings_;
  absl::flat_hash_set<std::int64_t> mapped_;
  std::vector<Value> values_;
  std::vector<std::string> buffers_;
  std::int64_t pid_ = 0;
  Nanos now_ = 0;
};

// Functions are shuffled, since Cachegrind sorts them by name.
void write_blind_counts(const fs::path& file, Disguise& disguise, const fs::path& folder) {
  const std::string text = read_file(file);
  const trace::CounterTable table = trace::parse_counters(text, file).at(0);
  if (!table.simulated)
    fail("{}: of counter totals, only Cachegrind's can be renamed", file.filename().string());
  std::string head, tail;
  std::vector<std::string> functions;
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(text, '\n', absl::SkipEmpty()))) {
    if (line.starts_with("cmd:")) {
      head += fmt::format("cmd: {}\n", disguise.path(table.process.comm));
    } else if (line.starts_with("fn=")) {
      const std::string name = plain_name(std::string_view(line).substr(3));
      functions.push_back(
          fmt::format("fn={}\n", name == "???" ? name : disguise.symbol(kCountedImage, name)));
    } else if (line.starts_with("desc:") || line.starts_with("events:") || line.starts_with("summary:")) {
      (line.starts_with("summary:") ? tail : head).append(line) += '\n';
    } else if (line[0] >= '0' && line[0] <= '9') {
      functions.back().append("0").append(line, std::min(line.find(' '), line.size())) += '\n';
    }
  }
  std::ranges::shuffle(functions, disguise.random());
  const bool of_pages = table.counted[trace::kDataTlbMisses] || table.counted[trace::kCodeTlbMisses];
  write_file(folder / fmt::format("{}.cachegrind.out.{}", of_pages ? "pages" : "caches",
                                  disguise.id(table.process.pid.value_or(0))),
             fmt::format("{}fl=???\n{}{}", head, absl::StrJoin(functions, ""), tail));
}

}  // namespace

void write_blind_copy(const trace::Trace& trace, Disguise& disguise, const fs::path& folder) {
  fs::create_directories(folder);
  write_file(folder / "recording.json", json_document(record::describe_recording(Json::object())));
  for (const fs::path& file : trace.other_files()) write_blind_counts(file, disguise, folder);
  if (trace.sources().empty()) return;
  BlindEvents events(trace, disguise, folder);
  trace.read(trace::select_all(trace), events);
  events.finish();
  write_symbols(disguise.images(), folder / "symbols");
}

}  // namespace patlab::loop::lab
