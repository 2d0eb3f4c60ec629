#include "judge/truth.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

#include "base/error.h"
#include "base/span_json.h"
#include "base/stored.h"
#include "base/text.h"
#include "judge/examiner.h"

namespace patlab::judge {
namespace {

// "ns::parse(int) [clone .cold]" and "parse" are one function.
std::string bare_function(const std::string& full) {
  std::string name = absl::StrReplaceAll(full, {{"(anonymous namespace)::", ""}});
  name = name.substr(0, name.find_first_of("(.< "));
  return name.substr(name.rfind(':') + 1);
}

bool same_function(const Party& a, const Party& b) {
  return !a.name.empty() && bare_function(a.name) == bare_function(b.name);
}

Planted read_one(const Json& json) {
  allow_keys(json, {"format", "pattern",  "variant",     "form",      "tag",     "parameters", "begin_ns",
                    "end_ns", "culprits", "accomplices", "victims",   "witness", "with",       "also_present",
                    "seed",   "clock",    "confirmed",   "disturbed", "note",    "details"});
  Case what{.pattern = json.value("pattern", ""),
            .variant = json.value("variant", "induced"),
            .form = json.value("form", ""),
            .parameters = json.value("parameters", Values()),
            .tag = json.value("tag", "")};
  if (std::ranges::count(kVariants, what.variant) == 0)
    fail("{}", unknown_name("variant", what.variant, kVariants));
  if (what.pattern.empty() && what.induced())
    fail("name the \"pattern\", or for a healthy trace write \"variant\": \"control\"");
  if (!what.pattern.empty()) check_subject(what.pattern);
  return {std::move(what), json.get<Truth>()};
}

}  // namespace

void to_json(Json& json, const Truth& truth) {
  put_span(json, truth.span);
  json["culprits"] = truth.culprits;
  json["accomplices"] = truth.accomplices;
  json["victims"] = truth.victims;
  json["witness"] = truth.witness;
  if (!truth.details.is_null()) json["details"] = truth.details;
}

void from_json(const Json& json, Truth& truth) {
  truth.span = get_span(json);
  truth.culprits = json.value("culprits", truth.culprits);
  truth.accomplices = json.value("accomplices", truth.accomplices);
  truth.victims = json.value("victims", truth.victims);
  truth.witness = json.value("witness", truth.witness);
  truth.details = json.value("details", Json());
}

Json planted_json(const std::vector<Planted>& run) {
  Json json;
  json["format"] = kRunFormat;
  for (const Planted& planted : run) {
    Json& entry = &planted == &run.front() ? json : json["with"].emplace_back();
    entry["pattern"] = planted.what.pattern;
    entry["variant"] = planted.what.variant;
    entry["form"] = planted.what.form;
    if (!planted.what.tag.empty()) entry["tag"] = planted.what.tag;
    entry["parameters"] = planted.what.parameters;
    entry.update(planted.truth);
  }
  return json;
}

std::vector<Planted> read_planted(const Json& json) {
  std::vector<Planted> run{read_one(json)};
  require_format(json.value("format", kRunFormat), kRunFormat);
  for (const Json& other : json.value("with", Json::array())) run.push_back(read_one(other));
  return run;
}

bool matches(const Party& named, const Party& actual) {
  using Kind = Party::Kind;
  // Naming a thread is more exact than the truth asks for. Naming only its process is less.
  if (named.kind == Kind::kThread && actual.kind == Kind::kProcess)
    return named.pid.value_or(-1) == actual.pid;
  if (named.kind != actual.kind) return false;
  switch (actual.kind) {
    case Kind::kThread: return named.tid && named.tid == actual.tid;
    case Kind::kProcess: return named.pid && named.pid == actual.pid;
    case Kind::kLock:
    case Kind::kSite:
      if (named.pid && actual.pid && named.pid != actual.pid) return false;
      return named.address && actual.address ? named.address == actual.address : same_function(named, actual);
    case Kind::kDevice: return !named.device.empty() && named.device == actual.device;
    case Kind::kSocket:
      return !named.local.empty() &&
             std::minmax(named.local, named.remote) == std::minmax(actual.local, actual.remote);
    case Kind::kFunction: return same_function(named, actual);
  }
  return false;
}

}  // namespace patlab::judge
