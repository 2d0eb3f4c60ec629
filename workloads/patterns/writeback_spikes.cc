#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "runtime/disk.h"
#include "runtime/inducer.h"

namespace patlab::workloads {
namespace {

constexpr Nanos kPeriod = 20 * kMillisecond;
constexpr std::int64_t kPageBytes = 4 * kKiB;
constexpr std::int64_t kLargestWrite = 64 * kKiB;

// Each limit is set in bytes or as a ratio. Setting one zeroes the other, and zero bytes cannot be written
// back.
void limit_dirty_memory(Stage& stage, const std::string& limit, std::int64_t bytes) {
  const std::string in_bytes = "/proc/sys/vm/" + limit + "_bytes";
  const std::string as_ratio = "/proc/sys/vm/" + limit + "_ratio";
  const std::string& in_use = read_file(in_bytes) == "0\n" ? as_ratio : in_bytes;
  stage.undo_by_writing(in_use, read_file(in_use));
  write_kernel_file(in_bytes, std::to_string(bytes));
}

struct Progress {
  std::int64_t bytes = 0;
  Nanos stalled = 0;  // In writes during which the thread slept.
  Span burst;
};

// Appends through the page cache, and times its own writes.
class Writer {
 public:
  Writer(Stage& stage, const Disk& disk, std::int64_t offset)
      : progress(stage.shared<Progress>()),
        device_(disk.open(O_WRONLY)),
        data_(shared_memory(kLargestWrite)) {
    checked(lseek(device_.get(), offset, SEEK_SET), "lseek");
  }

  void write(std::int64_t bytes) {
    for (; bytes > 0; bytes -= kLargestWrite) {
      const long switches = voluntary_switches();
      const Nanos begin = monotonic_now();
      progress.bytes += checked(::write(device_.get(), data_, std::min(bytes, kLargestWrite)), "write");
      if (voluntary_switches() != switches) progress.stalled += monotonic_now() - begin;
    }
  }

  // It never catches up after a delay, which would be a burst.
  void write_steadily(double bytes_per_second, Nanos until) {
    const auto pages = static_cast<std::int64_t>(bytes_per_second * to_seconds(kPeriod) / kPageBytes);
    for (Nanos now = monotonic_now(); now < until; now = monotonic_now()) {
      write(pages * kPageBytes);
      sleep_until(now + kPeriod);
    }
  }

  Progress& progress;

 private:
  Fd device_;
  void* data_;
};

Truth induce(Stage& stage) {
  const std::int64_t limit = stage.count("dirty_limit_mb") * kMiB;
  limit_dirty_memory(stage, "dirty", limit);
  limit_dirty_memory(stage, "dirty_background", limit / 16);
  const Disk disk(stage,
                  {.service_time = stage.ms("service_ms"), .mb_per_second = stage.count("device_mbps")});
  Writer heavy(stage, disk, 0);
  Writer light(stage, disk, Disk::kBytes / 2);

  const double trickle = stage.number("bystander_mbps") * kMiB;
  const std::int64_t batch = stage.count("burst_mb") * kMiB;
  const bool at_once = stage.induced() || stage.form() == "brief";
  const int cpu = stage.pick(2);
  const Actor& writer = stage.process({.cpu = cpu}, [&] {
    const Timeline& timeline = stage.timeline();
    const Nanos whole = timeline.end - timeline.start;
    heavy.write_steadily(at_once ? trickle : trickle + batch / to_seconds(whole), timeline.onset);
    const Nanos begin = monotonic_now();
    if (at_once) heavy.write(batch);
    heavy.progress.burst = {begin, monotonic_now()};
    heavy.write_steadily(at_once ? trickle : trickle + batch / to_seconds(whole), timeline.end);
  });
  const Actor& bystander =
      stage.process({.cpu = 1 - cpu}, [&] { light.write_steadily(trickle, stage.timeline().end); });

  const auto pages_written = [] { return read_counter("/proc/vmstat", "nr_written"); };
  const std::int64_t before = pages_written();
  stage.perform();

  Truth truth{.span = heavy.progress.burst,
              .culprits = {writer.thread(), disk.party()},
              .victims = {writer.thread()},
              .witness = {{"dirtied_mb", ratio(heavy.progress.bytes, kMiB)},
                          {"written_back_mb", ratio((pages_written() - before) * kPageBytes, kMiB)},
                          {"writer_stall_ms", to_ms(heavy.progress.stalled)},
                          {"bystander_stall_ms", to_ms(light.progress.stalled)}}};
  // Whether the kernel pauses a light writer too depends on when it looks.
  if (light.progress.stalled > 100 * kMillisecond) truth.victims.push_back(bystander.thread());
  return truth;
}

const Registration kInducer({"writeback-spikes", induce});

}  // namespace
}  // namespace patlab::workloads
