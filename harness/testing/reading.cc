#include "testing/reading.h"

#include <bit>
#include <cstring>

#include "base/error.h"

namespace patlab::testing {
namespace {

using Kind = trace::Field::Kind;

void promise(bool kept, const char* what) {
  if (!kept) throw std::logic_error(what);
}

// Without `lines` it only touches every value, which is much faster.
class Checker final : public trace::Sink {
 public:
  Checker(const trace::Trace& trace, const trace::Selection& selection, std::vector<std::string>* lines)
      : types_(trace.types()), fields_(types_.size()), lines_(lines) {
    for (const auto& wanted : selection.wanted) fields_[wanted.type] = &wanted.fields;
  }

  void on_events(std::span<const trace::Event> events) override {
    for (const trace::Event& event : events) {
      promise(event.time >= last_, "events are in time order");
      promise(fields_.at(event.type) != nullptr, "only selected events come");
      last_ = event.time;
      for (const trace::Value& value : std::span(event.values, fields_[event.type]->size())) {
        if (!value.bytes().empty()) touched_ = value.bytes().front() + value.bytes().back();
      }
      if (lines_ != nullptr) lines_->push_back(line_of(event));
    }
  }

  void on_loss(const trace::Loss& loss) override {
    promise(loss.span.begin <= loss.span.end, "a loss ends after it begins");
    if (lines_ != nullptr)
      lines_->push_back(
          fmt::format("{}..{}{} lost {}", loss.span.begin, loss.span.end, on(loss.cpu), loss.count));
  }

 private:
  static std::string on(int cpu) { return cpu < 0 ? "" : fmt::format(" cpu={}", cpu); }

  std::string line_of(const trace::Event& event) const {
    const trace::EventType& type = types_[event.type];
    std::string line = fmt::format("{}{} {}", event.time, on(event.cpu), type.name);
    const trace::Value* value = event.values;
    for (const int index : *fields_[event.type]) {
      const trace::Field field =
          index == trace::Selection::kAbsent ? trace::Field{"absent"} : type.fields[index];
      line += fmt::format(" {}={}", field.name, text_of(field, *value++));
    }
    return line;
  }

  const std::vector<trace::EventType>& types_;
  std::vector<const std::vector<int>*> fields_;
  std::vector<std::string>* lines_;
  Nanos last_ = INT64_MIN;
  volatile int touched_ = 0;
};

}  // namespace

std::string text_of(const trace::Field& field, const trace::Value& value) {
  switch (field.kind) {
    case Kind::kSigned: return std::to_string(value.integer);
    case Kind::kUnsigned: return std::to_string(static_cast<std::uint64_t>(value.integer));
    case Kind::kFloat: return fmt::format("{}", std::bit_cast<double>(value.integer));
    case Kind::kText: return std::string(value.text());
    case Kind::kCompound: return std::string(value.bytes());
    case Kind::kBytes: break;
  }
  std::string list;
  const std::size_t size = field.element_size;
  for (std::size_t at = 0; at + size <= value.bytes().size(); at += size) {
    std::uint64_t word = 0;
    std::memcpy(&word, value.data + at, size);
    const std::int64_t extended = static_cast<std::int64_t>(word << (64 - 8 * size)) >> (64 - 8 * size);
    list.append(at > 0 ? "," : "")
        .append(field.signed_elements ? std::to_string(extended) : std::to_string(word));
  }
  return '[' + list + ']';
}

std::vector<std::string> read_lines(const trace::Trace& trace, const trace::Selection& selection) {
  std::vector<std::string> lines;
  Checker checker(trace, selection, &lines);
  for (const std::string& warning : trace.read(selection, checker).warnings)
    lines.push_back("warning: " + warning);
  return lines;
}

std::vector<std::string> read_lines(const std::filesystem::path& path) {
  const trace::Trace trace = trace::Trace::open({path});
  return read_lines(trace, select_all(trace));
}

bool survives_reading(const std::filesystem::path& path) {
  try {
    const trace::Trace trace = trace::Trace::open({path});
    for (const trace::Selection& selection : {select_all(trace), trace::Selection{}}) {
      Checker checker(trace, selection, nullptr);
      trace.read(selection, checker);
    }
    return true;
  } catch (const Error& error) {
    promise(std::string_view(error.what()).starts_with(path.native()), "an error names the file");
    return false;
  }
}

}  // namespace patlab::testing
