#include <array>

#include "base/json.h"
#include "base/names.h"
#include "judge/validation.h"

namespace patlab::judge {
namespace {

constexpr std::array kAnswerNames{"hit", "miss", "false-alarm", "quiet", "undecided"};

// Calls `visit` with the key and the member of each value that a score may lack.
void each_optional(auto& score, auto&& visit) {
  visit("place", score.place);
  visit("culprit", score.culprit);
  visit("overlap", score.overlap);
  visit("delay_ns", score.delay);
  visit("margin", score.margin);
}

}  // namespace

void to_json(Json& json, const RunScore& run) {
  json["name"] = run.name;
  json["part"] = run.part;
  json["pattern"] = run.pattern;
  json["variant"] = run.variant;
  json["verdict"] = name_of(run.judgement.verdict);
  json["reason"] = run.judgement.reason;
  json["scores"] = Json::object();
  for (const Score& score : run.scores) {
    Json& entry = json["scores"][score.detector];
    entry["answer"] = kAnswerNames[static_cast<int>(score.answer)];
    each_optional(score, [&](const char* key, const auto& value) {
      if (value) entry[key] = *value;
    });
    if (!score.fault.empty()) entry["fault"] = score.fault;
  }
}

void from_json(const Json& json, RunScore& run) {
  run = {json.at("name"),
         json.at("part"),
         json.at("pattern"),
         json.at("variant"),
         {verdict_named(json.at("verdict").get<std::string>()), json.at("reason")}};
  for (const auto& item : json.at("scores").items()) {
    const Json& entry = item.value();
    Score score{item.key(),
                enum_named<Score::Answer>(kAnswerNames, entry.at("answer").get<std::string>(), "answer")};
    each_optional(score, [&]<class T>(const char* key, std::optional<T>& value) {
      if (entry.contains(key)) value = entry[key].get<T>();
    });
    score.fault = entry.value("fault", "");
    run.scores.push_back(std::move(score));
  }
}

void to_json(Json& json, const Validation& validation) {
  json["format"] = kValidationFormat;
  json["command"] = "validate";
  json["passed"] = validation.passed();
  json["detector"] = validation.detector;
  json["patterns"] = validation.patterns;
  json["required"] = validation.required;
  json["settings"] = validation.settings;
  json["shard"] = validation.shard.text();
  json["cases"] = validation.runs;
}

void from_json(const Json& json, Validation& validation) {
  if (json.value("command", "") != "validate") fail("not a result of `patlab validate`");
  validation = {json.at("detector"), json.at("patterns"), Shard::parse(json.at("shard")),
                json.at("cases"),    json.at("required"), json.value("settings", std::vector<std::string>())};
}

}  // namespace patlab::judge
