#include "record/adaptation.h"

#include "base/json.h"

namespace patlab::record {

void to_json(Json& json, const Adaptation& adaptation) {
  json = {{"profile", adaptation.profile},
          {"learn_for_ns", adaptation.learn_for},
          {"share", adaptation.cutoff.share},
          {"at_least", adaptation.cutoff.at_least},
          {"functions", adaptation.cutoff.functions},
          {"runs", adaptation.runs},
          {"rules", adaptation.rules},
          {"ring_kb", adaptation.ring_kb}};
  if (adaptation.capture) json["capture"] = *adaptation.capture;
}

void from_json(const Json& json, Adaptation& adaptation) {
  adaptation = {.profile = json.at("profile"),
                .learn_for = json.at("learn_for_ns"),
                .cutoff = {json.at("share"), json.at("at_least"), json.at("functions")},
                .runs = json.at("runs"),
                .rules = json.at("rules"),
                .ring_kb = json.at("ring_kb")};
  if (json.contains("capture")) adaptation.capture = json.at("capture").get<Plan>();
}

}  // namespace patlab::record
