#include "analysis/adapt_profile.h"

#include <cmath>

#include "base/json.h"
#include "base/names.h"

namespace patlab::analysis {

void to_json(Json& json, const Profile& profile) {
  json = {{"snapshot_ms", to_ms(profile.snapshot)},
          {"period_ms", to_ms(profile.period)},
          {"stacks", profile.frame_pointers ? "frame-pointers" : "unwound"},
          {"pairs_seen", profile.pairs_seen},
          {"series", Json::array()}};
  for (const Series& series : profile.series) {
    json["series"].push_back({{"parent", series.parent},
                              {"child", series.child},
                              {"kind", kCallKinds[static_cast<int>(series.kind)]},
                              {"measure", kMeasures[static_cast<int>(series.measure)]},
                              {"baseline_ms", series.baseline_ms},
                              {"spread", series.spread},
                              {"calls", series.calls},
                              {"variation", series.variation},
                              {"probe", series.probe},
                              {"binary", series.binary},
                              {"build_id", series.build_id},
                              {"syscalls", series.syscalls},
                              {"tracepoints", series.tracepoints}});
  }
}

void from_json(const Json& json, Profile& profile) {
  const auto length = [&](const char* key) {
    const double ms = json.at(key);
    if (!(ms >= 0.01 && ms <= 1e7)) fail("{} must be from 0.01 to 10000000", key);
    return std::llround(ms * kMillisecond);
  };
  profile = {length("snapshot_ms"), length("period_ms"), json.at("stacks") == "frame-pointers",
             json.at("pairs_seen")};
  for (const Json& one : json.at("series")) {
    profile.series.push_back({one.at("parent"), one.at("child"),
                              enum_named<CallKind>(kCallKinds, one.at("kind").get<std::string>(), "kind"),
                              enum_named<Measure>(kMeasures, one.at("measure").get<std::string>(), "measure"),
                              one.at("baseline_ms"), one.at("spread"), one.at("calls"), one.at("variation"),
                              one.at("probe"), one.at("binary"), one.at("build_id"), one.at("syscalls"),
                              one.at("tracepoints")});
  }
}

}  // namespace patlab::analysis
