#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "detect/detector.h"
#include "model/block.h"

namespace patlab::detect {
namespace {

using model::BlockRequest;
using Operation = BlockRequest::Operation;

constexpr Nanos kWindow = 100 * kMillisecond;
constexpr Nanos kGap = 300 * kMillisecond;
constexpr Nanos kForgottenAfter = 10 * kSecond;
constexpr double kKiB = 1024;
constexpr std::int64_t kBytesPerWeight = 64 * 1024;
constexpr std::size_t kMostCulprits = 64;

// Where an issuer's recent requests ended. One that starts near such a place continues a stream, or revisits
// a header or a log.
class Places {
 public:
  bool visit_is_jump(const BlockRequest& request) {
    const auto is_near = [&](std::uint64_t end) { return request.sector - end + kNear <= 2 * kNear; };
    auto* const found = std::find_if(ends_.begin(), ends_.begin() + known_, is_near);
    const bool jump = found == ends_.begin() + known_;
    if (jump && known_ < ends_.size()) ++known_;
    auto* const dropped = jump ? ends_.begin() + known_ - 1 : found;
    std::move_backward(ends_.begin(), dropped, dropped + 1);
    ends_.front() = request.sector + request.bytes / BlockRequest::kSectorBytes;
    return jump;
  }

 private:
  static constexpr std::uint64_t kNear = 32;  // Sectors.
  std::array<std::uint64_t, 16> ends_{};      // The latest first.
  std::size_t known_ = 0;
};

struct Mix {
  Span span;
  std::int64_t requests = 0;
  std::int64_t scattered = 0;  // Both small and random.
  std::int64_t weight = 0;     // Where large requests carry the data, the small ones do not matter.
  std::int64_t reads = 0;
  std::int64_t bytes = 0;
  Nanos busy = 0;  // With a request in flight.

  double scattered_share() const { return ratio(scattered, weight); }

  void add(const Mix& more) {
    *this = {requests == 0 ? more.span : hull(span, more.span),
             requests + more.requests,
             scattered + more.scattered,
             weight + more.weight,
             reads + more.reads,
             bytes + more.bytes,
             busy + more.busy};
  }
};

// One process on one device.
struct Issuer {
  Party party;  // The thread, while there is only one.
  Places places;
  Nanos busy_until = 0;
  Mix window;
  Mix run;             // Of bad windows.
  Nanos run_time = 0;  // Without its gaps.
};

// The issuers whose runs overlap on a device are one workload, such as a server's worker processes.
struct Workload {
  std::vector<Party> issuers;
  Mix mix;
};

class ImproperIoWorkload final : public Detector {
 public:
  ImproperIoWorkload(model::Model& model, const Limits& limits)
      : threads_(model.use<model::Threads>()),
        block_(model.use<model::Block>()),
        disks_(model.use<model::Disks>()),
        small_bytes_(limits["small_kb"] * kKiB),
        min_share_(limits["min_scattered_share"]),
        min_busy_share_(limits["min_busy_share"]),
        high_rate_(limits["high_rate"]),
        min_requests_(limits["min_requests"]),
        min_duration_(limits.ms("min_duration_ms")) {
    measure(0);
    block_.completed.connect([this](const BlockRequest& request) { on_request(request); });
    model.every(kWindow, [this](Span window) { on_window(window); });
  }

  model::Coverage coverage() const override { return block_.coverage(); }

  void finish() override {
    for (auto& [key, issuer] : issuers_) end_run(key.first, issuer);
    for (const auto& [device, workload] : workloads_) report_workload(device, workload);
    if (anonymous_ > named_ && static_cast<double>(anonymous_) >= min_requests_)
      doubt("the trace does not say who made most requests");
  }

 private:
  using Key = std::pair<model::DeviceId, std::int32_t>;

  // The kernel, not the program, shapes writeback, metadata and journal requests.
  static bool is_programs_own(const BlockRequest& request) {
    return request.sync && !request.metadata && !request.by_flusher && !request.submitter.kernel &&
           (request.operation == Operation::kRead || request.operation == Operation::kWrite);
  }

  void on_request(const BlockRequest& request) {
    if (!is_programs_own(request)) return;
    if (request.submitter.idle()) {
      ++anonymous_;
      return;
    }
    ++named_;
    Issuer& issuer = issuers_[{request.device, request.submitter.process()}];
    if (issuer.window.requests == 0 && issuer.run.requests == 0) {
      issuer.party = request.submitter.party();
    } else if (issuer.party.tid && issuer.party.tid != request.submitter.tid) {
      issuer.party = threads_.process_party(request.submitter);
    }
    const bool jump = issuer.places.visit_is_jump(request);
    issuer.window.add({.span = request.span(),
                       .requests = 1,
                       .scattered = jump && static_cast<double>(request.bytes) <= small_bytes_,
                       .weight = std::max<std::int64_t>(1, request.bytes / kBytesPerWeight),
                       .reads = request.operation == Operation::kRead,
                       .bytes = request.bytes,
                       .busy = request.completed - std::max(request.queued, issuer.busy_until)});
    issuer.busy_until = request.completed;
  }

  bool is_bad(const Mix& window) {
    const bool matters = ratio(window.busy, kWindow) >= min_busy_share_ ||
                         ratio(window.requests * kSecond, kWindow) >= high_rate_;
    if (matters) measure(window.scattered_share());
    return matters && window.scattered_share() >= min_share_;
  }

  void on_window(Span window) {
    for (auto& [key, issuer] : issuers_) {
      const Mix mix = std::exchange(issuer.window, {});
      if (mix.requests > 0 && is_bad(mix)) {
        issuer.run.add(mix);
        issuer.run_time += std::min(mix.span.length(), kWindow);
      } else if (issuer.run.requests > 0 && window.end - issuer.run.span.end > kGap) {
        end_run(key.first, issuer);
      }
    }
    std::erase_if(issuers_,
                  [&](const auto& entry) { return window.end - entry.second.busy_until > kForgottenAfter; });
  }

  void end_run(model::DeviceId device, Issuer& issuer) {
    const Mix run = std::exchange(issuer.run, {});
    if (std::exchange(issuer.run_time, 0) < min_duration_ || run.requests == 0) return;
    Workload& workload = workloads_[device];
    if (overlap(workload.mix.span, run.span) == 0) report_workload(device, std::exchange(workload, {}));
    const bool known = std::ranges::find(workload.issuers, issuer.party) != workload.issuers.end();
    if (!known && workload.issuers.size() < kMostCulprits) workload.issuers.push_back(issuer.party);
    workload.mix.add(run);
  }

  void report_workload(model::DeviceId device, const Workload& workload) {
    const Mix& mix = workload.mix;
    if (mix.requests == 0 || static_cast<double>(mix.scattered) < min_requests_) return;
    const double mean_kb = ratio(mix.bytes, mix.requests) / kKiB;
    const double seconds = to_seconds(mix.span.length());
    std::vector<Party> issuers = workload.issuers;
    std::ranges::sort(issuers, {}, [](const Party& party) { return std::pair(party.pid, party.tid); });
    report({.span = mix.span,
            .culprits = issuers,
            .victims = issuers,
            .lost = mix.busy,
            .summary = fmt::format(
                "{} requests of {:.1f} KB on average, {:.0f}% of them small and at random places, "
                "moved only {:.1f} MB/s on {}.",
                mix.requests, mean_kb, 100 * ratio(mix.scattered, mix.requests),
                ratio(mix.bytes / kKiB / kKiB, seconds), describe(disks_.party(device))),
            .evidence = {{"scattered_share", mix.scattered_share(), min_share_},
                         {"scattered_requests", static_cast<double>(mix.scattered), min_requests_},
                         {"mean_request_kb", mean_kb},
                         {"read_share", ratio(mix.reads, mix.requests)},
                         {"requests_per_s", ratio(mix.requests, seconds)}}});
  }

  const model::Threads& threads_;
  model::Block& block_;
  const model::Disks& disks_;
  double small_bytes_, min_share_, min_busy_share_, high_rate_, min_requests_;
  Nanos min_duration_;
  std::int64_t anonymous_ = 0, named_ = 0;
  std::map<Key, Issuer> issuers_;
  std::map<model::DeviceId, Workload> workloads_;
};

const Registration kPattern({
    .name = "improper-io-workload",
    .summary = "A program moves its data in tiny requests at random places",
    .story = "Every block request has a fixed price: a trip through the kernel, an interrupt, and on a "
             "spinning disk a seek. A program that reads or writes a few kilobytes at a time, all over the "
             "device, pays that price for almost no data, and neither merging nor readahead can help it.",
    .rule = "For each process and device it looks for a lasting run in which most requests are small and far "
            "from the recent ones, and keep the process waiting or come at a high rate. Writeback, metadata "
            "and journal requests are left out. It names the issuing threads or processes.",
    .advice = "Read and write in larger pieces, sort accesses by offset, or keep what is used together side "
              "by side. Cache hot blocks. If the accesses must be random, keep many in flight, on a device "
              "that does not seek.",
    .signal = "scattered_share",
    .thresholds = {{"min_scattered_share", 0.75,
                    "The least share of small random requests; a large one counts for each 64 KB"},
                   {"small_kb", 16, "The largest request that is small"},
                   {"min_busy_share", 0.2, "The least share of the time with a request in flight"},
                   {"high_rate", 2000, "Requests a second that count however briefly they are in flight"},
                   {"min_requests", 100, "The fewest small random requests in a run"},
                   {"min_duration_ms", 450, "The shortest run"}},
    .causes = {"io-scheduler-overhead"},
    .make = make<ImproperIoWorkload>,
});

}  // namespace
}  // namespace patlab::detect
