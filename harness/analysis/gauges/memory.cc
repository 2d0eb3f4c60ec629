#include "analysis/gauge.h"
#include "model/allocations.h"
#include "model/compactions.h"
#include "model/pages.h"
#include "model/reclaims.h"

namespace patlab::analysis {
namespace {

using model::Model;
using enum Gauge::Style;

void count_page_requests(Model& model, Curves& curves, bool failed) {
  model.use<model::Pages>().requests.connect([&, failed](const model::PageRequest& request) {
    if (request.failed == failed) curves.add(request.thread, {request.time, request.time}, 1);
  });
}

void live_heap(Model& model, Curves& curves) {
  const auto add = [&](const model::HeapChange& change) {
    const std::int32_t pid = change.thread.process();
    curves.add(
        {pid, change.site.address}, [&] { return site_party(pid, "", change.site.address); },
        {change.time, change.time}, static_cast<double>(change.site.live_bytes) / 1024);
  };
  model.use<model::Allocations>().allocated.connect(add);
  model.use<model::Allocations>().freed.connect(add);
}

void blocks_refused(Model& model, Curves& curves) { count_page_requests(model, curves, true); }

void blocks_granted(Model& model, Curves& curves) { count_page_requests(model, curves, false); }

void compacting(Model& model, Curves& curves) {
  model.use<model::Compactions>().ended.connect([&](const model::Compaction& pass) {
    if (pass.direct) curves.add(&pass.thread, pass.span, 100 * to_seconds(pass.span.length()));
  });
}

void reclaims(Model& model, Curves& curves) {
  const auto add = [&](const model::Reclaim& reclaim) {
    curves.add(reclaim.thread, {reclaim.time, reclaim.time}, 1);
  };
  model.use<model::Reclaims>().for_machine.connect(add);
  model.use<model::Reclaims>().for_cgroup.connect(add);
}

const GaugeRegistration kHeap({"live-heap", "Live heap of a call site", "KiB", kLevel, 40, live_heap});
const GaugeRegistration kRefused({"blocks-refused", "Large blocks refused", "in all", kTotal, 41,
                                  blocks_refused});
const GaugeRegistration kGranted({"blocks-granted", "Large blocks granted", "in all", kTotal, 42,
                                  blocks_granted});
const GaugeRegistration kStalled({"compacting", "Stalled, moving pages", "% of the time", kRate, 43,
                                  compacting});
const GaugeRegistration kReclaims({"reclaims", "Attempts to free memory", "in all", kTotal, 44, reclaims});

}  // namespace
}  // namespace patlab::analysis
