#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "detect/detector.h"
#include "detect/episode.h"
#include "model/block.h"

namespace patlab::detect {
namespace {

using model::BlockRequest;
using Operation = BlockRequest::Operation;

constexpr Nanos kGap = 200 * kMillisecond;
constexpr std::int64_t kBulkBytes = 64 * 1024;
constexpr std::size_t kMostSubmitters = 4096;
constexpr std::size_t kMostVictims = 64;

struct Submitter {
  model::Thread thread;
  Nanos held = 0;  // With at least one request in the queue.
  Nanos held_until = 0;
};

// Requests that the queue held for much longer than the device did.
struct Backlog {
  std::int64_t requests = 0;
  Nanos queue_time = 0;
  Nanos service_time = 0;
  Nanos longest = 0;
  absl::flat_hash_map<std::uint64_t, Submitter> submitters;  // By serial.
};

struct Device {
  Episode<Backlog> backlog;
  Nanos queue_time = 0;  // Of every request that somebody waited for.
  Nanos service_time = 0;
};

class IoSchedulerOverhead final : public Detector {
 public:
  IoSchedulerOverhead(model::Model& model, const Limits& limits)
      : block_(model.use<model::Block>()),
        disks_(model.use<model::Disks>()),
        min_ratio_(limits["min_queue_over_service"]),
        min_wait_(limits.ms("min_wait_ms")),
        min_requests_(limits["min_requests"]),
        min_duration_(limits.ms("min_duration_ms")),
        min_waiting_(limits["min_waiting"]) {
    measure(0);
    block_.completed.connect([this](const BlockRequest& request) { on_request(request); });
  }

  model::Coverage coverage() const override { return block_.queue_coverage(); }

  void finish() override {
    for (auto& entry : devices_) {
      Device& device = entry.second;
      device.backlog.close([&](Span span, const Backlog& backlog) { judge(entry.first, span, backlog); });
      measure(ratio(device.queue_time, device.service_time));
    }
  }

 private:
  // Writeback, readahead and the flush of a large file fill the queue on purpose: nobody waits for any one of
  // their requests. A barrier waits for the device's cache, not for the scheduler.
  static bool is_awaited(const BlockRequest& request) {
    if (!request.sync || request.by_flusher || request.barrier) return false;
    if (request.operation == Operation::kRead) return !request.readahead || request.bytes < kBulkBytes;
    return request.operation == Operation::kWrite && !(request.sequential && request.bytes >= kBulkBytes);
  }

  void on_request(const BlockRequest& request) {
    if (!is_awaited(request)) return;
    Device& device = devices_[request.device];
    const Nanos wait = request.queue_time();
    device.queue_time += wait;
    device.service_time += request.service_time();
    if (wait < min_wait_ ||
        static_cast<double>(wait) < min_ratio_ * static_cast<double>(request.service_time()))
      return;

    Backlog& backlog =
        device.backlog.extend({request.queued, request.issued}, kGap,
                              [&](Span span, const Backlog& old) { judge(request.device, span, old); });
    ++backlog.requests;
    backlog.queue_time += wait;
    backlog.service_time += request.service_time();
    backlog.longest = std::max(backlog.longest, wait);
    if (backlog.submitters.size() >= kMostSubmitters &&
        !backlog.submitters.contains(request.submitter.serial))
      return;
    Submitter& submitter = backlog.submitters[request.submitter.serial];
    submitter.thread = request.submitter;
    submitter.held += std::max<Nanos>(0, request.issued - std::max(request.queued, submitter.held_until));
    submitter.held_until = std::max(submitter.held_until, request.issued);
  }

  void judge(model::DeviceId device, Span span, const Backlog& backlog) {
    const auto requests = static_cast<double>(backlog.requests);
    const double waiting = ratio(backlog.queue_time, span.length());  // Little's law.
    if (requests < min_requests_ || span.length() < min_duration_ || waiting < min_waiting_) return;
    const double times = ratio(backlog.queue_time, std::max<Nanos>(backlog.service_time, 1));
    measure(times);

    std::vector<Submitter> submitters;
    for (const auto& entry : backlog.submitters) submitters.push_back(entry.second);
    std::ranges::sort(submitters, {}, [](const Submitter& s) { return std::pair(-s.held, s.thread.serial); });
    Finding finding{.span = span, .culprits = {disks_.party(device)}};
    for (const Submitter& submitter : submitters) {
      finding.lost += submitter.held;
      if (!submitter.thread.idle() && finding.victims.size() < kMostVictims)
        finding.victims.push_back(submitter.thread.party());
    }
    const Nanos mean_wait = backlog.queue_time / backlog.requests;
    const Nanos mean_service = backlog.service_time / backlog.requests;
    finding.summary = fmt::format(
        "{} requests waited {} each in the queue of {}, which then served them in {}.", backlog.requests,
        format_duration(mean_wait), describe(finding.culprits), format_duration(mean_service));
    finding.evidence = {
        {"queue_over_service", times, min_ratio_},   {"mean_wait_ms", to_ms(mean_wait), to_ms(min_wait_)},
        {"longest_wait_ms", to_ms(backlog.longest)}, {"mean_service_ms", to_ms(mean_service)},
        {"requests", requests, min_requests_},       {"mean_waiting", waiting, min_waiting_}};
    report(std::move(finding));
  }

  model::Block& block_;
  const model::Disks& disks_;
  double min_ratio_;
  Nanos min_wait_;
  double min_requests_;
  Nanos min_duration_;
  double min_waiting_;
  absl::flat_hash_map<model::DeviceId, Device> devices_;
};

const Registration kPattern({
    .name = "io-scheduler-overhead",
    .summary = "Requests wait longer in a disk's queue than on the disk",
    .story =
        "A device serves only so many requests at once, and the I/O scheduler holds back the rest. With more "
        "in flight than the device takes, or a scheduler that does not suit it, most of a request's latency "
        "passes before the device has seen it.",
    .rule = "For requests that somebody waits for, it sets the time from insertion to issue against the time "
            "from issue to completion, and looks for a lasting run in which the first is much the longer. It "
            "names the device. The submitters are the victims.",
    .advice = "Keep no more requests in flight than the device serves at once, or raise its queue depth. On "
              "a fast device try `none` in /sys/block/*/queue/scheduler. If others fill the queue, protect "
              "the victim with ionice or a cgroup's io.latency.",
    .signal = "queue_over_service",
    .thresholds = {{"min_queue_over_service", 2,
                    "A request is held if it queues this many times its service time"},
                   {"min_wait_ms", 0.5, "The shortest wait that counts as held"},
                   {"min_requests", 20, "The fewest held requests in a run"},
                   {"min_duration_ms", 300, "The shortest run"},
                   {"min_waiting", 0.5,
                    "The least number of held requests in the queue, on average over the run"}},
    .causes = {"long-sleep"},
    .make = make<IoSchedulerOverhead>,
});

}  // namespace
}  // namespace patlab::detect
