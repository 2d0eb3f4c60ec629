#include <functional>
#include <string>

#include "analysis/gauge.h"
#include "model/block.h"
#include "model/tcp.h"
#include "model/writeback.h"

namespace patlab::analysis {
namespace {

using model::BlockRequest;
using model::Model;
using enum Gauge::Style;

constexpr double kKibibyte = 1024, kMebibyte = 1024 * kKibibyte;

// Requests complete in any order, so each stands at its completion.
Span completion(const BlockRequest& request) { return {request.completed, request.completed}; }

void by_device(Model& model, Curves& curves, double (*value)(const BlockRequest&)) {
  const auto& disks = model.use<model::Disks>();
  model.use<model::Block>().completed.connect([&, value](const BlockRequest& request) {
    curves.add(
        {request.device, 0}, [&] { return disks.party(request.device); }, completion(request),
        value(request));
  });
}

void by_submitter(Model& model, Curves& curves, double (*value)(const BlockRequest&)) {
  model.use<model::Block>().completed.connect([&, value](const BlockRequest& request) {
    if (request.bytes > 0) curves.add(&request.submitter, completion(request), value(request));
  });
}

void queue_time(Model& model, Curves& curves) {
  by_device(model, curves, [](const BlockRequest& r) { return to_ms(r.queue_time()); });
}

void service_time(Model& model, Curves& curves) {
  by_device(model, curves, [](const BlockRequest& r) { return to_ms(r.service_time()); });
}

void disk_throughput(Model& model, Curves& curves) {
  by_device(model, curves, [](const BlockRequest& r) { return static_cast<double>(r.bytes) / kMebibyte; });
}

void request_size(Model& model, Curves& curves) {
  by_submitter(model, curves, [](const BlockRequest& r) { return static_cast<double>(r.bytes) / kKibibyte; });
}

void request_place(Model& model, Curves& curves) {
  by_submitter(model, curves, [](const BlockRequest& r) {
    return static_cast<double>(r.sector) * BlockRequest::kSectorBytes / kMebibyte;
  });
}

void write_pause(Model& model, Curves& curves) {
  model.use<model::Writeback>().throttled.connect([&](const model::Throttle& throttle) {
    if (throttle.pause.length() > 0)
      curves.add(throttle.writer, throttle.pause, to_ms(throttle.pause.length()));
  });
}

void resent(Model& model, Curves& curves) {
  model.use<model::Tcp>().retransmits.connect([&](const model::Retransmit& segment) {
    const std::string from = segment.sender.text(), to = segment.receiver.text();
    const std::hash<std::string> hash;
    curves.add(
        {hash(from), hash(to)}, [&] { return socket_party(from, to); }, {segment.time, segment.time}, 1);
  });
}

const GaugeRegistration kQueueTime({"queue-time", "Time in the disk's queue", "ms", kDots, 20, queue_time});
const GaugeRegistration kServiceTime({"service-time", "Time in the disk", "ms", kDots, 21, service_time});
const GaugeRegistration kThroughput({"disk-throughput", "Disk traffic", "MiB/s", kRate, 22, disk_throughput});
const GaugeRegistration kSize({"request-size", "Request size", "KiB", kDots, 23, request_size});
const GaugeRegistration kPlace({"request-place", "Place on disk", "MiB", kDots, 24, request_place});
const GaugeRegistration kPauses({"write-pause", "Pause in a write", "ms", kDots, 25, write_pause});
const GaugeRegistration kResent({"resent", "TCP retransmits", "in all", kTotal, 30, resent});

}  // namespace
}  // namespace patlab::analysis
