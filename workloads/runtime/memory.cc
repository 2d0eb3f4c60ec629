#include "runtime/memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <set>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "runtime/activity.h"

namespace patlab::workloads {
namespace {

std::string module_file(std::string_view name) { return fmt::format("/sys/kernel/patlab_pages/{}", name); }

void command(std::string_view name, int argument) {
  write_kernel_file(module_file(name), std::to_string(argument));
}

constexpr std::size_t kPage = 4096;

std::set<std::string> mapped_files() {
  std::set<std::string> files;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::ifstream maps(process.path() / "maps");
    for (std::string line; std::getline(maps, line);) {
      if (line.find(" r-xp ") != std::string::npos && line.find('/') != std::string::npos) {
        files.insert(line.substr(line.find('/')));
      }
    }
  }
  return files;
}

void lock_cached_pages(const std::filesystem::path& file) {
  std::error_code gone;
  const std::size_t size = file_size(file, gone);
  if (gone) return;
  auto* pages =
      static_cast<char*>(mmap(nullptr, size, PROT_READ, MAP_SHARED, Fd::open(file, O_RDONLY).get(), 0));
  if (pages == MAP_FAILED) fail_errno("{}", file.string());
  std::vector<unsigned char> cached((size + kPage - 1) / kPage);
  checked(mincore(pages, size, cached.data()), "mincore");
  checked(madvise(pages, size, MADV_RANDOM), "madvise");  // No read-ahead.
  for (auto run = cached.begin(); (run = std::find(run, cached.end(), 1)) != cached.end();) {
    const auto end = std::find(run, cached.end(), 0);
    checked(mlock(pages + (run - cached.begin()) * kPage, (end - run) * kPage), "mlock");
    run = end;
  }
}

}  // namespace

std::span<std::byte> map_memory(std::size_t size, int advice) {
  std::size_t room = size + kHugePage;
  void* start =
      mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) fail_errno("mmap");
  const std::span memory(static_cast<std::byte*>(std::align(kHugePage, size, start, room)), size);
  advise(memory, advice);
  return memory;
}

void advise(std::span<std::byte> memory, int advice) {
  checked(madvise(memory.data(), memory.size(), advice), "madvise");
}

void populate(std::span<std::byte> memory) {
  // By page faults: a system call would get an error where a program meets the OOM killer.
  for (std::size_t offset = 0; offset < memory.size(); offset += kPage) {
    *static_cast<volatile std::byte*>(&memory[offset]) = std::byte{1};
  }
}

void lock_running_programs() {
  for (const std::string& file : mapped_files()) lock_cached_pages(file);
}

std::int64_t vmstat(std::string_view counter) { return read_counter("/proc/vmstat", counter); }

double available_mb() { return ratio(read_counter("/proc/meminfo", "MemAvailable"), 1024); }

PhysicalMemory::PhysicalMemory(Stage& stage) {
  stage.undo_by_writing(module_file("release"), "1");
  stage.set("/proc/sys/vm/compaction_proactiveness", "0");
  stage.set("/proc/sys/vm/watermark_boost_factor", "0");
  // The first zone is tiny and serves requests only now and then. This closes it to them.
  stage.set("/proc/sys/vm/lowmem_reserve_ratio", "1");
  const std::filesystem::path collapsing = std::filesystem::path(kHugePageSettings) / "khugepaged/defrag";
  if (exists(collapsing)) stage.set(collapsing, "0");
  write_kernel_file("/proc/sys/vm/drop_caches", "1");
  write_kernel_file("/proc/sys/vm/compact_memory", "1");
}

void PhysicalMemory::leave_available(int megabytes) const { command("take", megabytes); }

void PhysicalMemory::scatter(int run_pages) const { command("scatter", run_pages); }

void PhysicalMemory::request(int order) const { command("request", order); }

std::int64_t PhysicalMemory::failed_requests() const {
  return read_counter(module_file("stats"), "failures");
}

std::vector<std::int64_t> PhysicalMemory::free_lists() {
  std::istringstream text(read_file("/proc/buddyinfo"));
  std::vector<std::int64_t> lists;
  // "Node 0, zone DMA32", then a count for each order.
  for (std::string line; std::getline(text, line);) {
    std::istringstream words(line.substr(line.find("zone")));
    std::string zone;
    words >> zone >> zone;
    if (zone == "DMA") continue;  // Kept for old devices.
    for (std::size_t order = 0, count = 0; words >> count; ++order) {
      if (order == lists.size()) lists.push_back(0);
      lists[order] += static_cast<std::int64_t>(count);
    }
  }
  return lists;
}

std::int64_t PhysicalMemory::free_blocks(int order) {
  const std::vector<std::int64_t> lists = free_lists();
  std::int64_t blocks = 0;
  for (int size = order; size < std::ssize(lists); ++size) blocks += lists[size] << (size - order);
  return blocks;
}

}  // namespace patlab::workloads
