#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "trace/trace.h"

namespace patlab::trace::ctf {

// Writes one CTF 1.8 trace, with a stream for each CPU. Numbers take 64 bits, and a compound becomes its
// text.
class Writer {
 public:
  using Environment = std::vector<std::pair<std::string, std::variant<std::string, int>>>;

  // Makes the folder, and writes the metadata.
  Writer(std::filesystem::path folder, const Environment& environment, std::vector<EventType> types);

  // In time order. The event's type is an index into `types`, and it has a value for each field.
  void add(const Event& event);
  void add(const Loss& loss);
  void finish();

 private:
  struct Stream {
    std::string events;  // Of the packet that is being filled.
    Span span;
    std::uint64_t packets = 0;
    std::uint64_t discarded = 0;
  };

  void write_packet(const char* channel, std::int32_t cpu, Stream& stream) const;

  std::filesystem::path folder_;
  std::vector<EventType> types_;
  std::map<std::int32_t, Stream> streams_;
  std::map<std::int32_t, Stream> losses_;  // Apart, so that their packets' bounds can be those of the gaps.
};

}  // namespace patlab::trace::ctf
