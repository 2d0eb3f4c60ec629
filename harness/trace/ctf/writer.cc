#include "trace/ctf/writer.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "trace/perf/writer.h"

namespace patlab::trace::ctf {
namespace {

using Kind = Field::Kind;
using perf::put;

constexpr std::size_t kPacketBytes = std::size_t{128} << 10;
constexpr std::string_view kContext = "context.";

static_assert(std::endian::native == std::endian::little);
constexpr std::string_view kLayout = R"(/* CTF 1.8 */
typealias integer { size = 16; align = 8; signed = false; } := uint16_t;
typealias integer { size = 32; align = 8; signed = false; } := uint32_t;
typealias integer { size = 64; align = 8; signed = false; } := uint64_t;
trace {
  major = 1;
  minor = 8;
  byte_order = le;
  packet.header := struct { uint32_t magic; uint32_t stream_id; };
};
clock { name = "monotonic"; freq = 1000000000; offset = 0; absolute = TRUE; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := uint64_clock_t;
stream {
  id = 0;
  packet.context := struct {
    uint64_clock_t timestamp_begin;
    uint64_clock_t timestamp_end;
    uint64_t content_size;
    uint64_t packet_size;
    uint64_t packet_seq_num;
    uint64_t events_discarded;
    uint32_t cpu_id;
  };
  event.header := struct { uint16_t id; uint64_clock_t timestamp; };
};
)";
constexpr std::uint64_t kHeaderBytes = 60;

// Readers differ on escapes, so there are none.
std::string literal(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }, '?');
  return '"' + text + '"';
}

std::string integer(int bytes, bool is_signed, bool hex) {
  return fmt::format("integer {{ size = {}; align = 8; signed = {}; base = {}; }}", 8 * bytes, is_signed,
                     hex ? 16 : 10);
}

// Readers drop one leading underscore, which keeps a name from being a keyword.
std::string identifier(std::string name, std::set<std::string>& taken) {
  std::ranges::replace_if(name, [](unsigned char c) { return !absl::ascii_isalnum(c); }, '_');
  while (!taken.insert(name).second) name += '_';
  return '_' + name;
}

// babeltrace2 2.0 aborts on a sequence in an event's context. So that goes into the payload, as
// "context_NAME".
bool is_in_context(const Field& field) {
  return field.kind != Kind::kBytes && field.name.starts_with(kContext);
}

std::string structure(const EventType& type, bool of_context) {
  std::string members;
  std::set<std::string> taken;
  for (const Field& field : type.fields) {
    if (is_in_context(field) != of_context) continue;
    const std::string name = identifier(field.name.substr(of_context ? kContext.size() : 0), taken);
    if (field.kind == Kind::kBytes) {
      members += fmt::format("    uint32_t {0};\n    {1} {2}[{0}];\n", identifier(name + "_length", taken),
                             integer(field.element_size, field.signed_elements, field.hex), name);
      continue;
    }
    std::string declared = "string";
    if (field.kind == Kind::kFloat) declared = "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }";
    if (field.kind == Kind::kSigned || field.kind == Kind::kUnsigned)
      declared = integer(8, field.kind == Kind::kSigned, field.hex);
    members += fmt::format("    {} {};\n", declared, name);
  }
  if (members.empty()) return {};
  return fmt::format("  {} := struct {{\n{}  }};\n", of_context ? "context" : "fields", members);
}

std::string metadata(const Writer::Environment& environment, const std::vector<EventType>& types) {
  std::string text = fmt::format("{}env {{\n  written_by = \"patlab\";\n", kLayout);
  for (const auto& [key, value] : environment) {
    const int* number = std::get_if<int>(&value);
    text += fmt::format("  {} = {};\n", key,
                        number != nullptr ? std::to_string(*number) : literal(std::get<std::string>(value)));
  }
  text += "};\n";
  for (std::size_t id = 0; id < types.size(); ++id) {
    const std::string fields = structure(types[id], false);
    text += fmt::format("event {{\n  name = {};\n  id = {};\n  stream_id = 0;\n{}{}}};\n",
                        literal(types[id].name), id, structure(types[id], true),
                        fields.empty() ? "  fields := struct { };\n" : fields);
  }
  return text;
}

void put_value(std::string& out, const Field& field, const Value& value) {
  if (field.kind == Kind::kText || field.kind == Kind::kCompound) {
    out.append(value.text()) += '\0';
  } else if (field.kind == Kind::kBytes) {
    const std::size_t elements = value.bytes().size() / field.element_size;
    put(out, static_cast<std::uint32_t>(elements)) += value.bytes().substr(0, elements * field.element_size);
  } else {
    put(out, value.integer);
  }
}

}  // namespace

Writer::Writer(std::filesystem::path folder, const Environment& environment, std::vector<EventType> types)
    : folder_(std::move(folder)), types_(std::move(types)) {
  types_.push_back({.name = "gap_begin"});
  types_.push_back({.name = "gap_count", .fields = {{"lost", Kind::kUnsigned}}});
  if (types_.size() > UINT16_MAX) fail("more than the limit of {} kinds of event", UINT16_MAX);
  std::filesystem::create_directories(folder_);
  write_file(folder_ / "metadata", metadata(environment, types_));
}

void Writer::add(const Event& event) {
  Stream& stream = streams_[event.cpu];
  stream.span.end = std::max(stream.span.end, event.time);
  if (stream.events.empty()) stream.span.begin = stream.span.end;
  put(stream.events, static_cast<std::uint16_t>(event.type), stream.span.end);
  const std::vector<Field>& fields = types_[event.type].fields;
  for (const bool of_context : {true, false}) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (is_in_context(fields[i]) == of_context) put_value(stream.events, fields[i], event[i]);
    }
  }
  if (stream.events.size() >= kPacketBytes) write_packet("events", event.cpu, stream);
}

// Discarded events lie between the ends of two packets. Without a count, a packet's number is left out.
// Trace Compass stops reading a stream at an empty packet, so each gets an event.
void Writer::add(const Loss& loss) {
  Stream& stream = losses_[loss.cpu];
  const Nanos begin = std::max(loss.span.begin, stream.span.end);
  const Nanos end = std::max(loss.span.end, begin);
  stream.span = {begin, begin};
  put(stream.events, static_cast<std::uint16_t>(types_.size() - 2), begin);
  write_packet("lost", loss.cpu, stream);
  stream.span = {loss.count > 0 ? begin : end, end};
  if (loss.count > 0) put(stream.events, static_cast<std::uint16_t>(types_.size() - 1), begin, loss.count);
  stream.discarded += loss.count;
  stream.packets += loss.count > 0 ? 0 : 1;
  write_packet("lost", loss.cpu, stream);
}

void Writer::finish() {
  for (auto& [cpu, stream] : streams_) {
    if (!stream.events.empty()) write_packet("events", cpu, stream);
  }
}

void Writer::write_packet(const char* channel, std::int32_t cpu, Stream& stream) const {
  throw_if_interrupted();
  const std::uint64_t bits = 8 * (kHeaderBytes + stream.events.size());
  std::string header;
  put(header, std::uint32_t{0xC1FC1FC1}, std::uint32_t{0}, stream.span.begin, stream.span.end, bits, bits,
      stream.packets++, stream.discarded, cpu);
  const auto file = folder_ / (cpu < 0 ? channel : fmt::format("{}_{}", channel, cpu));
  const Fd fd = Fd::open(file, O_WRONLY | O_CREAT | O_APPEND);
  write_all(fd.get(), header, file.native());
  write_all(fd.get(), stream.events, file.native());
  stream.events.clear();
}

}  // namespace patlab::trace::ctf
