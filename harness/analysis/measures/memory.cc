#include "analysis/measure.h"
#include "model/allocations.h"
#include "model/compactions.h"
#include "model/pages.h"
#include "model/reclaims.h"

namespace patlab::analysis {
namespace {

using model::Model;
using enum Measure::Style;

void count_page_requests(Model& model, Series& series, bool failed) {
  model.use<model::Pages>().requests.connect([&, failed](const model::PageRequest& request) {
    if (request.failed == failed) series.add(request.thread, {request.time, request.time}, 1);
  });
}

const MeasureRegistration kHeap(
    {"live-heap", "Live heap of a call site", "KiB", kLevel, 40, [](Model& model, Series& series) {
       const auto add = [&](const model::HeapChange& change) {
         const std::int32_t pid = change.thread.process();
         series.add(
             {pid, change.site.address}, [&] { return site_party(pid, "", change.site.address); },
             {change.time, change.time}, static_cast<double>(change.site.live_bytes) / 1024);
       };
       model.use<model::Allocations>().allocated.connect(add);
       model.use<model::Allocations>().freed.connect(add);
     }});

const MeasureRegistration kRefused({"blocks-refused", "Large blocks refused", "in all", kTotal, 41,
                                    [](Model& model, Series& series) {
                                      count_page_requests(model, series, true);
                                    }});

const MeasureRegistration kGranted({"blocks-granted", "Large blocks granted", "in all", kTotal, 42,
                                    [](Model& model, Series& series) {
                                      count_page_requests(model, series, false);
                                    }});

const MeasureRegistration kStalled(
    {"compacting", "Stalled, moving pages", "% of the time", kRate, 43, [](Model& model, Series& series) {
       model.use<model::Compactions>().ended.connect([&](const model::Compaction& pass) {
         if (pass.direct) series.add(&pass.thread, pass.span, 100 * to_seconds(pass.span.length()));
       });
     }});

const MeasureRegistration kReclaims({"reclaims", "Attempts to free memory", "in all", kTotal, 44,
                                     [](Model& model, Series& series) {
                                       const auto add = [&](const model::Reclaim& reclaim) {
                                         series.add(reclaim.thread, {reclaim.time, reclaim.time}, 1);
                                       };
                                       model.use<model::Reclaims>().for_machine.connect(add);
                                       model.use<model::Reclaims>().for_cgroup.connect(add);
                                     }});

}  // namespace
}  // namespace patlab::analysis
