#include <sys/mman.h>
#include <unistd.h>

#include "runtime/inducer.h"
#include "runtime/memory.h"

namespace patlab::workloads {
namespace {

// For the picture: how much is free in blocks of each order, with those marked that are too small.
Json free_memory_by_order(int requested) {
  Json bars;
  for (const std::int64_t blocks : PhysicalMemory::free_lists()) {
    const auto order = static_cast<int>(bars.size());
    bars.push_back({{"name", std::to_string(order)},
                    {"value", ratio((blocks << order) * getpagesize(), kMebibyte)},
                    {"marked", order < requested}});
  }
  return bars;
}

Truth induce(Stage& stage) {
  const int order = stage.count("order");
  const Nanos period = static_cast<Nanos>(kSecond / stage.number("requests_per_second"));
  const PhysicalMemory memory(stage);
  const Timeline& timeline = stage.timeline();
  const int cpu = stage.pick(2);

  // Like a driver that fills a ring of buffers: single pages at first, large blocks for a while.
  const Actor& requester = stage.process({.cpu = cpu}, [&] {
    // Its heap grows too. Such pages are served from any scrap, by the fallbacks that published rules count.
    const auto heap = map_memory(32 * kMebibyte, MADV_NOHUGEPAGE);
    for (Nanos tick = timeline.start; tick < timeline.end; tick += period) {
      sleep_until(tick);
      populate(heap.first(heap.size() * ratio(tick - timeline.start, timeline.end - timeline.start)));
      memory.request(timeline.in_cause(tick) ? order : 0);
    }
  });
  stage.decoy({.cpu = 1 - cpu});

  // Scattering takes half of what is left.
  const bool scattered = stage.induced() || stage.form() == "stray";
  memory.leave_available(stage.count("free_mb") * (scattered ? 2 : 1));
  if (scattered) memory.scatter(stage.count("run_pages"));
  const double free_blocks = PhysicalMemory::free_blocks(order);
  const double available = available_mb();
  const Json by_order = free_memory_by_order(order);
  stage.perform();

  return {.span = timeline.cause(),
          .culprits = {requester.thread()},
          .victims = {requester.thread()},
          .witness = {{"failed_requests", memory.failed_requests()},
                      {"free_blocks", free_blocks},
                      {"available_mb", available}},
          .details = {{"free_blocks", by_order}}};
}

const Registration kInducer({"memory-fragmentation", induce});

}  // namespace
}  // namespace patlab::workloads
