// time-arima FILE: fits and updates the series that ci/bench/arima.py wrote, and prints what that took.
#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <vector>

#include "base/json.h"
#include "base/time.h"
#include "stats/arima.h"

namespace patlab {
namespace {

Json race(const Json& all, bool choose) {
  Json results = Json::array();
  const Nanos began = monotonic_now();
  for (const Json& one : all) {
    const std::vector<double> series = one.at("series");
    const stats::ArimaOrder order{one.at("order").at(0), one.at("order").at(1), one.at("order").at(2)};
    stats::Arima model = (choose ? stats::Arima::choose(series) : stats::Arima::fit(series, order)).value();
    for (const double value : one.at("later")) model.update(value);
    results.push_back({model.log_likelihood(), model.forecast().mean});
  }
  return {{"seconds", to_seconds(monotonic_now() - began)}, {"results", results}};
}

}  // namespace
}  // namespace patlab

int main(int argc, char** argv) try {
  const patlab::Json all = patlab::read_json(argc == 2 ? argv[1] : "");
  fmt::print("{}",
             patlab::json_line({{"given", patlab::race(all, false)}, {"chosen", patlab::race(all, true)}}));
} catch (const std::exception& error) {
  std::fprintf(stderr, "time-arima: %s\n", error.what());
  return 2;
}
