#include "cli/event_writer.h"

#include <absl/strings/str_replace.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "base/text.h"
#include "cli/command.h"
#include "trace/json_text.h"

namespace patlab::cli {
namespace {

using Kind = trace::Field::Kind;

constexpr std::size_t kBufferSize = std::size_t{64} << 10;
constexpr std::size_t kLongestNumber = 32;

constexpr auto kEscaped = [] {
  std::array<bool, 256> escaped{};
  for (int c = 0; c < 256; ++c) escaped[c] = c < ' ' || c > '~' || c == '"' || c == '\\';
  return escaped;
}();

std::string json_string(std::string_view text) {
  std::string quoted;
  trace::append_json_string(quoted, text);
  return quoted;
}

// Quoted, with `escape` before each quote inside.
std::string in_quotes(std::string_view text, char escape) {
  std::string quoted(1, '"');
  const std::string doubled =
      escape == '\\' ? absl::StrReplaceAll(std::string(text), {{"\\", "\\\\"}}) : std::string(text);
  for (const char c : printable(doubled)) quoted.append(c == '"' ? 1 : 0, escape) += c;
  return quoted + '"';
}

// A spreadsheet would run text that starts like a formula.
bool looks_like_formula(std::string_view text) { return text.find_first_of("=+-@") == 0; }
bool is_plain(std::string_view text) {
  return std::ranges::all_of(
      text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != ','; });
}

}  // namespace

std::string csv_cell(std::string_view text) {
  if (looks_like_formula(text)) return in_quotes(std::string("'").append(text), '"');
  return is_plain(text) ? std::string(text) : in_quotes(text, '"');
}

EventWriter::EventWriter(Format format, const trace::Trace& trace, const std::vector<Printed>& printed,
                         bool with_stacks)
    : format_(format), lines_(trace.types().size()), buffer_(kBufferSize, '\0') {
  const bool several_hosts = std::ranges::any_of(
      trace.sources(), [&](const trace::Source& source) { return source.host != trace.sources()[0].host; });
  if (several_hosts) columns_.emplace_back("host");
  for (const Printed& one : printed) {
    for (const int index : one.fields) {
      const trace::Field& field = trace.types()[one.type].fields[index];
      lines_[one.type].cells.push_back({"", &field, lines_[one.type].cells.size()});
      if (format == Format::kCsv && std::ranges::count(columns_, field.name) == 0)
        columns_.push_back(field.name);
    }
  }
  for (const Printed& one : printed) {
    const trace::EventType& type = trace.types()[one.type];
    const std::string host = several_hosts ? trace.sources()[type.source].host : "";
    if (format == Format::kText) lay_out_text(type, host, lines_[one.type]);
    if (format == Format::kJsonLines) lay_out_json(type, host, lines_[one.type]);
    if (format == Format::kCsv) lay_out_csv(type, host, lines_[one.type]);
  }
  if (format != Format::kCsv) return;
  write("time_ns,cpu,event");
  for (const std::string& column : columns_) {
    const bool taken = column == "time_ns" || column == "cpu" || column == "event";
    write(',' + csv_cell(taken ? "field." + column : column));
  }
  write(with_stacks ? ",stack\n" : "\n");
}

void EventWriter::lay_out_text(const trace::EventType& type, const std::string& host, Line& line) const {
  if (!host.empty()) line.name = " host=" + printable(host);
  line.name += ' ' + printable(type.name);
  for (Cell& cell : line.cells) cell.before = ' ' + printable(cell.field->name) + '=';
  line.end = '\n';
}

void EventWriter::lay_out_json(const trace::EventType& type, const std::string& host, Line& line) const {
  if (!host.empty()) line.name = ",\"host\":" + json_string(host);
  line.name += ",\"name\":" + json_string(type.name) + ",\"fields\":{";
  for (Cell& cell : line.cells)
    cell.before = (cell.value == 0 ? "" : ",") + json_string(cell.field->name) + ':';
  line.end = "}}\n";
}

void EventWriter::lay_out_csv(const trace::EventType& type, const std::string& host, Line& line) const {
  line.name = ',' + csv_cell(type.name);
  std::vector<Cell> in_order;
  for (const std::string& column : columns_) {
    line.end += ',';
    const auto cell = std::ranges::find(line.cells, column, [](const Cell& one) { return one.field->name; });
    if (cell != line.cells.end()) {
      in_order.push_back({std::exchange(line.end, ""), cell->field, cell->value});
    } else if (column == "host") {
      line.end += csv_cell(host);
    }
  }
  line.cells = std::move(in_order);
  line.end += '\n';
}

void EventWriter::flush() { print({buffer_.data(), std::exchange(used_, 0)}); }

inline char* EventWriter::room(std::size_t bytes) {
  if (used_ + bytes > buffer_.size()) [[unlikely]] {
    flush();
    buffer_.resize(std::max(buffer_.size(), bytes));
  }
  return buffer_.data() + used_;
}

void EventWriter::write(std::string_view text) {
  text.copy(room(text.size()), text.size());
  used_ += text.size();
}

void EventWriter::write(const trace::Event& event) {
  const Line& line = lines_[event.type];
  if (format_ == Format::kJsonLines) write("{\"time_ns\":");
  time(event.time);
  if (format_ == Format::kCsv) write(",");
  if (event.cpu >= 0) {
    if (format_ != Format::kCsv) write(format_ == Format::kText ? std::string_view(" cpu=") : ",\"cpu\":");
    integer(event.cpu, true, false);
  }
  write(line.name);
  for (const Cell& cell : line.cells) {
    write(cell.before);
    value(*cell.field, event[cell.value]);
  }
  write(line.end);
}

void EventWriter::write(const trace::Event& event, const std::vector<NamedFrame>& stack) {
  write(event);
  if (format_ == Format::kText) return write(frames_text(stack));
  // The stack goes before the end of the line, which is still in the buffer.
  const bool json = format_ == Format::kJsonLines;
  used_ -= json ? 2 : 1;
  write(json ? ",\"stack\":" + frames_json(stack) + "}\n" : "," + csv_cell(frames_folded(stack)) + "\n");
}

void EventWriter::write(const trace::Loss& loss) {
  if (format_ != Format::kText) return;
  write(fmt::format("{}..{}{} lost{}\n", format_timestamp(loss.span.begin), format_timestamp(loss.span.end),
                    loss.cpu >= 0 ? fmt::format(" cpu={}", loss.cpu) : "",
                    loss.count > 0 ? fmt::format(" count={}", loss.count) : ""));
}

void EventWriter::time(Nanos time) {
  if (format_ != Format::kText) return integer(time, true, false);
  if (time < 0) return write(format_timestamp(time));
  integer(time / kSecond, true, false);
  // With a leading 1 to keep the zeros, which then becomes the point.
  integer(kSecond + time % kSecond, true, false);
  buffer_[used_ - 10] = '.';
}

void EventWriter::integer(std::int64_t value, bool is_signed, bool hex) {
  char* at = room(kLongestNumber);
  const auto bits = static_cast<std::uint64_t>(value);
  if (hex && format_ != Format::kJsonLines) {
    at = std::to_chars(std::copy_n("0x", 2, at), at + kLongestNumber, bits, 16).ptr;
  } else {
    at = is_signed ? fmt::format_to(at, FMT_COMPILE("{}"), value)
                   : fmt::format_to(at, FMT_COMPILE("{}"), bits);
  }
  used_ = at - buffer_.data();
}

void EventWriter::value(const trace::Field& field, const trace::Value& value) {
  switch (field.kind) {
    case Kind::kSigned:
    case Kind::kUnsigned: return integer(value.integer, field.kind == Kind::kSigned, field.hex);
    case Kind::kText: return text(value.text());
    case Kind::kBytes: return array(field, value.bytes());
    case Kind::kCompound:
      if (format_ == Format::kText) return write(printable(value.bytes()));
      return format_ == Format::kCsv ? text(value.bytes()) : write(value.bytes());
    case Kind::kFloat:
      scratch_.clear();
      trace::append_json_number(scratch_, std::bit_cast<double>(value.integer));
      return write(scratch_);
  }
}

void EventWriter::array(const trace::Field& field, std::string_view bytes) {
  const std::size_t size = field.element_size;
  const unsigned unused = 64 - 8 * size;
  write(format_ == Format::kCsv ? "\"[" : "[");
  for (std::size_t at = 0; at + size <= bytes.size(); at += size) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, size);
    if (field.signed_elements) word = static_cast<std::int64_t>(word << unused) >> unused;
    if (at > 0) write(",");
    integer(static_cast<std::int64_t>(word), field.signed_elements, field.hex);
  }
  write(format_ == Format::kCsv ? "]\"" : "]");
}

void EventWriter::text(std::string_view text) {
  if (format_ == Format::kCsv)
    return is_plain(text) && !looks_like_formula(text) ? write(text) : write(csv_cell(text));
  // JSON and text quote printable ASCII alike.
  char* at = room(2 * text.size() + 2);
  *at++ = '"';
  for (const char c : text) {
    if (kEscaped[static_cast<unsigned char>(c)]) [[unlikely]] {
      if (c != '"' && c != '\\')
        return write(format_ == Format::kText ? in_quotes(text, '\\') : json_string(text));
      *at++ = '\\';
    }
    *at++ = c;
  }
  *at++ = '"';
  used_ = at - buffer_.data();
}

}  // namespace patlab::cli
