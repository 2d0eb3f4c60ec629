#include <functional>
#include <string>

#include "analysis/measure.h"
#include "model/block.h"
#include "model/tcp.h"
#include "model/writeback.h"

namespace patlab::analysis {
namespace {

using model::BlockRequest;
using model::Model;
using enum Measure::Style;

constexpr double kKibibyte = 1024, kMebibyte = 1024 * kKibibyte;

// Requests complete in any order, so each stands at its completion.
Span completion(const BlockRequest& request) { return {request.completed, request.completed}; }

void by_device(Model& model, Series& series, double (*value)(const BlockRequest&)) {
  const auto& disks = model.use<model::Disks>();
  model.use<model::Block>().completed.connect([&, value](const BlockRequest& request) {
    series.add(
        {request.device, 0}, [&] { return disks.party(request.device); }, completion(request),
        value(request));
  });
}

void by_submitter(Model& model, Series& series, double (*value)(const BlockRequest&)) {
  model.use<model::Block>().completed.connect([&, value](const BlockRequest& request) {
    if (request.bytes > 0) series.add(&request.submitter, completion(request), value(request));
  });
}

const MeasureRegistration kQueueTime({"queue-time", "Time in the disk's queue", "ms", kDots, 20,
                                      [](Model& model, Series& series) {
                                        by_device(model, series, [](const BlockRequest& r) {
                                          return to_ms(r.queue_time());
                                        });
                                      }});

const MeasureRegistration kServiceTime({"service-time", "Time in the disk", "ms", kDots, 21,
                                        [](Model& model, Series& series) {
                                          by_device(model, series, [](const BlockRequest& r) {
                                            return to_ms(r.service_time());
                                          });
                                        }});

const MeasureRegistration kThroughput({"disk-throughput", "Disk traffic", "MiB/s", kRate, 22,
                                       [](Model& model, Series& series) {
                                         by_device(model, series, [](const BlockRequest& r) {
                                           return static_cast<double>(r.bytes) / kMebibyte;
                                         });
                                       }});

const MeasureRegistration kSize({"request-size", "Request size", "KiB", kDots, 23,
                                 [](Model& model, Series& series) {
                                   by_submitter(model, series, [](const BlockRequest& r) {
                                     return static_cast<double>(r.bytes) / kKibibyte;
                                   });
                                 }});

const MeasureRegistration kPlace({"request-place", "Place on disk", "MiB", kDots, 24,
                                  [](Model& model, Series& series) {
                                    by_submitter(model, series, [](const BlockRequest& r) {
                                      return static_cast<double>(r.sector) * BlockRequest::kSectorBytes /
                                             kMebibyte;
                                    });
                                  }});

const MeasureRegistration kPauses(
    {"write-pause", "Pause in a write", "ms", kDots, 25, [](Model& model, Series& series) {
       model.use<model::Writeback>().throttled.connect([&](const model::Throttle& throttle) {
         series.add(throttle.writer, throttle.pause, to_ms(throttle.pause.length()));
       });
     }});

const MeasureRegistration kResent(
    {"resent", "TCP segments sent again", "in all", kTotal, 30, [](Model& model, Series& series) {
       model.use<model::Tcp>().retransmits.connect([&](const model::Retransmit& segment) {
         const std::string from = segment.sender.text(), to = segment.receiver.text();
         const std::hash<std::string> hash;
         series.add(
             {hash(from), hash(to)}, [&] { return socket_party(from, to); }, {segment.time, segment.time}, 1);
       });
     }});

}  // namespace
}  // namespace patlab::analysis
