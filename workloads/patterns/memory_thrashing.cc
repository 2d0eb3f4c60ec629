#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "runtime/cgroup.h"
#include "runtime/disk.h"
#include "runtime/inducer.h"

namespace patlab::workloads {
namespace {

constexpr std::int64_t kChunk = 256 * kKiB;
constexpr std::int64_t kPageBytes = 4 * kKiB;
constexpr std::int64_t kChunksAtRest = 4;
constexpr std::int64_t kBriefRereads = 8;
constexpr Nanos kWork = kMillisecond;
constexpr Nanos kRest = 20 * kMillisecond;

struct Rereads {
  std::int64_t count = 0;
  Nanos stalled = 0;
  Nanos first = 0;
};

// Reads chunks through the page cache, and times those that it has had before and yet sleeps for.
class Scanner {
 public:
  Scanner(Stage& stage, const Disk& disk)
      : rereads(stage.shared<Rereads>()),
        device_(disk.open(O_RDONLY)),
        data_(shared_memory(kChunk)),
        seen_(Disk::kBytes / kChunk) {
    // Without readahead, each chunk that is missing is one request and one wait.
    posix_fadvise(device_.get(), 0, 0, POSIX_FADV_RANDOM);
  }

  void visit(std::int64_t chunk) {
    const long switches = voluntary_switches();
    const Nanos begin = monotonic_now();
    checked(pread(device_.get(), data_, kChunk, chunk * kChunk), "pread");
    if (seen_[chunk] && voluntary_switches() != switches) {
      if (rereads.count++ == 0) rereads.first = begin;
      rereads.stalled += monotonic_now() - begin;
    }
    seen_[chunk] = true;
    compute_until(monotonic_now() + kWork);
  }

  void rest_until(Nanos end) {
    for (std::int64_t step = 0; monotonic_now() < end; ++step) {
      visit(step % kChunksAtRest);
      sleep_until(std::min(end, monotonic_now() + kRest));
    }
  }

  Rereads& rereads;

 private:
  Fd device_;
  void* data_;
  std::vector<bool> seen_;
};

Truth induce(Stage& stage) {
  const std::int64_t limit = stage.count("limit_mb") * kMiB;
  const Cgroup group = Cgroup::with_memory_limit(stage, limit);
  const Disk disk(stage, {.service_time = stage.ms("service_ms")});
  Scanner scanner(stage, disk);
  const auto chunks = static_cast<std::int64_t>(stage.number("working_set_mb") * kMiB / kChunk);
  const bool brief = stage.form() == "brief";
  // However slow the machine, it goes round often enough, or well past the limit.
  const std::int64_t fewest_steps =
      std::min(5 * chunks / 2, (stage.form() == "streaming" ? 2 : 4) * limit / kChunk);
  const Timeline& timeline = stage.timeline();
  Nanos& end = stage.shared<Nanos>();

  const Actor& reader = stage.process({.cpu = stage.pick(2)}, [&] {
    scanner.rest_until(timeline.onset);
    const auto goes_on = [&](std::int64_t step) {
      if (brief) return scanner.rereads.count < kBriefRereads && step < 3 * chunks;
      return step < fewest_steps || monotonic_now() < timeline.relief;
    };
    for (std::int64_t step = 0; goes_on(step); ++step) scanner.visit(step % chunks);
    end = monotonic_now();
    scanner.rest_until(timeline.end);
  });
  group.add(reader);
  stage.perform();

  const auto megabytes = [&](std::string_view pages) {
    return ratio(group.counter("memory.stat", pages) * kPageBytes, kMiB);
  };
  // The first pass reads nothing twice.
  const Nanos begin = std::clamp(scanner.rereads.first, timeline.onset, end);
  return {.span = Span{begin, end},
          .culprits = {reader.thread()},
          .victims = {reader.thread()},
          .witness = {{"refaulted_mb", megabytes("workingset_refault_file")},
                      {"reclaimed_mb", megabytes("pgsteal")},
                      {"read_mb", ratio(disk.totals().read_bytes, kMiB)},
                      {"reread_stall_ms", to_ms(scanner.rereads.stalled)}}};
}

const Registration kInducer({"memory-thrashing", induce});

}  // namespace
}  // namespace patlab::workloads
