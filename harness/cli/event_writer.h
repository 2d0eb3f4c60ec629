#pragma once

#include <string>
#include <vector>

#include "cli/event_filter.h"
#include "cli/stack_reader.h"

namespace patlab::cli {

// Quoted where it has to be, and never a formula.
std::string csv_cell(std::string_view text);

// Formats events, one a line. Whatever does not change from event to event is put together once.
class EventWriter {
 public:
  enum class Format { kText, kJsonLines, kCsv };

  // An event's first values must be those of its Printed::fields.
  EventWriter(Format format, const trace::Trace& trace, const std::vector<Printed>& printed,
              bool with_stacks = false);

  void write(const trace::Event& event);
  void write(const trace::Event& event, const std::vector<NamedFrame>& stack);
  void write(const trace::Loss& loss);  // Only text has a line for it.
  void write(std::string_view text);
  void flush();

 private:
  struct Cell {
    std::string before;
    const trace::Field* field = nullptr;
    std::size_t value = 0;
  };
  struct Line {
    std::string name;  // With what surrounds it.
    std::vector<Cell> cells;
    std::string end;
  };

  void lay_out_text(const trace::EventType& type, const std::string& host, Line& line) const;
  void lay_out_json(const trace::EventType& type, const std::string& host, Line& line) const;
  void lay_out_csv(const trace::EventType& type, const std::string& host, Line& line) const;

  char* room(std::size_t bytes);
  void value(const trace::Field& field, const trace::Value& value);
  void integer(std::int64_t value, bool is_signed, bool hex);
  void array(const trace::Field& field, std::string_view bytes);
  void text(std::string_view text);
  void time(Nanos time);

  Format format_;
  std::vector<Line> lines_;  // By type.
  std::vector<std::string> columns_;
  std::string buffer_;
  std::size_t used_ = 0;
  std::string scratch_;
};

}  // namespace patlab::cli
