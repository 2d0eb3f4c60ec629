#include <fmt/core.h>

#include "detect/detector.h"
#include "detect/episodes.h"
#include "detect/hogs.h"
#include "model/family.h"
#include "model/refaults.h"

namespace patlab::detect {
namespace {

using Refault = model::Refaults::Refault;

constexpr Nanos kGap = 300 * kMillisecond;
constexpr double kMiB = 1024 * 1024;

struct Tally {
  std::int64_t requests = 0, at_cgroup_limit = 0, bytes = 0;
  Nanos stalled = 0, stalled_until = 0;  // With at least one of them in flight.
  model::DeviceId device = 0;
  Suspects readers;
};

class MemoryThrashing final : public Detector {
 public:
  MemoryThrashing(model::Model& model, const Limits& limits)
      : threads_(model.use<model::Threads>()),
        disks_(model.use<model::Disks>()),
        refaults_(model.use<model::Refaults>()),
        min_stall_(limits.ms("min_stall_ms")),
        min_share_(limits["min_stall_share"]),
        min_requests_(limits["min_rereads"]),
        episodes_(kGap, [this](Span span, const Tally& tally) { conclude(span, tally); }) {
    refaults_.completed.connect([this](const Refault& refault) { on_refault(refault); });
    measure(0);
  }

  model::Coverage coverage() const override { return refaults_.coverage(); }
  void finish() override { episodes_.close_all(); }

 private:
  void on_refault(const Refault& refault) {
    const model::BlockRequest& request = refault.request;
    const std::int32_t family = model::family_of(request.submitter);
    if (!episodes_.is_open(family)) episodes_.sweep(request.queued);
    Tally& tally = episodes_.extend(family, request.span());
    if (tally.requests++ == 0) tally.stalled_until = request.queued;
    tally.at_cgroup_limit += refault.at_cgroup_limit;
    tally.bytes += request.bytes;
    tally.stalled += request.completed - std::max(request.queued, tally.stalled_until);
    tally.stalled_until = request.completed;
    tally.device = request.device;
    tally.readers.add(&request.submitter, request.bytes);
  }

  void conclude(Span span, const Tally& tally) {
    const double share = ratio(tally.stalled, span.length());
    const auto requests = static_cast<double>(tally.requests);
    if (requests < min_requests_ || share < min_share_) return;
    measure(to_ms(tally.stalled));
    if (tally.stalled < min_stall_) return;

    const bool in_cgroup = 2 * tally.at_cgroup_limit > tally.requests;
    const double megabytes = ratio(tally.bytes, kMiB);
    Finding finding{.span = span, .victims = tally.readers.worst(), .lost = tally.stalled};
    finding.culprits = {hog_among(tally.readers, threads_).value_or(finding.victims.front())};
    finding.summary = fmt::format(
        "With {}, {} read {:.1f} MB from {} that had just been in memory, which took {:.0f}% of the time.",
        in_cgroup ? "its cgroup at its memory limit" : "the machine short of memory",
        describe(finding.culprits), megabytes, describe(disks_.party(tally.device)), 100 * share);
    finding.evidence = {{"stall_ms", to_ms(tally.stalled), to_ms(min_stall_)},
                        {"stall_share", share, min_share_},
                        {"rereads", requests, min_requests_},
                        {"reread_mb", megabytes}};
    if (in_cgroup) {
      finding.advice =
          "The page cache counts against the cgroup's limit, whatever the machine has to spare. Raise "
          "memory.max and memory.high until workingset_refault in its memory.stat stops growing, or work "
          "through the data in pieces that fit.";
    }
    report(std::move(finding));
  }

  const model::Threads& threads_;
  const model::Disks& disks_;
  model::Refaults& refaults_;
  Nanos min_stall_;
  double min_share_, min_requests_;
  Episodes<std::int32_t, Tally> episodes_;
};

const Registration kPattern({
    .name = "memory-thrashing",
    .summary = "What a program works on does not fit in memory, and is read again and again",
    .story = "When memory is short, the kernel drops cached pages or swaps others out. If they are still in "
             "use, the program waits for the disk to bring each one back, which pushes out the next. Nothing "
             "fails and nothing is killed; it only runs at the speed of the disk.",
    .rule =
        "While memory is being reclaimed, a program spends much of its time reading sectors that were read "
        "or written only a moment ago. Reading new data does not count, however much reclaim it causes. "
        "Names the thread, process or parent that reads the most of them. The readers are the victims.",
    .advice =
        "See who holds the memory (`ps --sort -rss`), and cap it or add more. Protect the victim with its "
        "cgroup's memory.low, or have it work through its data in pieces that fit. "
        "/proc/pressure/memory shows whether that helped.",
    .signal = "stall_ms",
    .thresholds = {{"min_stall_ms", 250, "The time with a repeated read in flight, in all"},
                   {"min_stall_share", 0.2, "The same, as a share of wall-clock time"},
                   {"min_rereads", 6, "Repeated reads, at most 300 ms apart"}},
    .symptom_of = {"memory-leak"},
    .causes = {"improper-io-workload", "io-scheduler-overhead"},
    .make = make<MemoryThrashing>,
});

}  // namespace
}  // namespace patlab::detect
