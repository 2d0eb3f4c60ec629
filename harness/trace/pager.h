#pragma once

#include <cstddef>
#include <string_view>

namespace patlab::trace {

// Keeps a few megabytes of a mapped file resident around a position that moves forward. Mapping pages ahead
// in one call is cheaper than faulting on each, and those behind stay readable.
class Pager {
 public:
  Pager() = default;
  explicit Pager(std::string_view mapped_file) : file_(mapped_file) {}

  void reach(std::size_t position) { reach(position, position); }
  void reach(std::size_t position, std::size_t oldest_needed) {
    if (position >= next_step_) step(position, oldest_needed);
  }
  void release_all();

 private:
  void step(std::size_t position, std::size_t oldest_needed);
  void advise(std::size_t begin, std::size_t end, int advice) const;

  std::string_view file_;
  std::size_t next_step_ = 0;
  std::size_t populated_ = 0;
  std::size_t released_ = 0;
};

// For a reader that goes through mapped bytes in order: the processor's own prefetching stops at a page's
// end.
inline void prefetch_after(const char* place) {
  __builtin_prefetch(place + 2048);
  __builtin_prefetch(place + 2048 + 64);
}

}  // namespace patlab::trace
