#include "analysis/gauge.h"

namespace patlab::analysis {
namespace {

std::vector<Gauge>& catalogue() {
  static std::vector<Gauge> all;
  return all;
}

}  // namespace

GaugeRegistration::GaugeRegistration(const Gauge& gauge) { catalogue().push_back(gauge); }

const std::vector<Gauge>& gauges() { return catalogue(); }

}  // namespace patlab::analysis
