#include "analysis/gauge.h"
#include "model/quotas.h"
#include "model/refaults.h"

namespace patlab::analysis {
namespace {

using model::Model;
using enum Gauge::Style;

void quota_stops(Model& model, Curves& curves) {
  model.use<model::Quotas>().stopped.connect(
      [&](const model::QuotaStop& stop) { curves.add(&stop.thread, stop.span, to_ms(stop.span.length())); });
}

void rereading(Model& model, Curves& curves) {
  model.use<model::Refaults>().completed.connect([&](const model::Refaults::Refault& refault) {
    const Span span = refault.request.span();
    curves.add(&refault.request.submitter, span, 100 * to_seconds(span.length()));
  });
}

const GaugeRegistration kStops({"quota-stop", "Stopped by a CPU quota", "ms", kStems, 5, quota_stops});
const GaugeRegistration kRereading({"rereading", "Reading what was evicted", "% of the time", kRate, 45,
                                    rereading});

}  // namespace
}  // namespace patlab::analysis
