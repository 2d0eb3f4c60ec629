#include "analysis/measure.h"

namespace patlab::analysis {
namespace {

std::vector<Measure>& catalogue() {
  static std::vector<Measure> all;
  return all;
}

}  // namespace

MeasureRegistration::MeasureRegistration(const Measure& measure) { catalogue().push_back(measure); }

const std::vector<Measure>& measures() { return catalogue(); }

}  // namespace patlab::analysis
