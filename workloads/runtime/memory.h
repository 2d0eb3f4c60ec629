#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/stage.h"

namespace patlab::workloads {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;
inline constexpr std::size_t kHugePage = 2 * kMebibyte;
inline constexpr const char* kHugePageSettings = "/sys/kernel/mm/transparent_hugepage";

// Untouched private memory, aligned for huge pages, that lasts as long as the process.
// `advice` is MADV_HUGEPAGE or MADV_NOHUGEPAGE.
std::span<std::byte> map_memory(std::size_t size, int advice);
void advise(std::span<std::byte> memory, int advice);
// Gives it physical pages.
void populate(std::span<std::byte> memory);

// Keeps what is cached of every running program in memory until this process ends. Otherwise a machine that
// runs out of memory first thrashes on its own code, the tracers' included.
void lock_running_programs();

std::int64_t vmstat(std::string_view counter);
double available_mb();

// The machine's free memory, shaped by the patlab_pages module. The agent has it given back after the case.
class PhysicalMemory {
 public:
  // Whatever ran before, starts from empty caches and contiguous free memory, which the kernel leaves alone.
  explicit PhysicalMemory(Stage& stage);

  void leave_available(int megabytes) const;
  // Takes half of what is free, so that no more than `run_pages` free pages are contiguous.
  void scatter(int run_pages) const;
  // Asks for 2^order contiguous pages and keeps them. A failure is only counted.
  void request(int order) const;

  std::int64_t failed_requests() const;
  // From /proc/buddyinfo: how many requests of this order the free lists could serve.
  static std::int64_t free_blocks(int order);
  // How many free blocks there are of each order.
  static std::vector<std::int64_t> free_lists();
};

}  // namespace patlab::workloads
