#include "report/blame.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "model/losses_json.h"
#include "report/losses.h"

namespace patlab::report {
namespace {

using analysis::Blame;
using analysis::Evidence;
using analysis::JudgedLike;
using analysis::PathWaits;

std::vector<std::string> names_of(const Blame& blame, const analysis::CallPath& path) {
  std::vector<std::string> names;
  names.reserve(path.size());
  for (const std::uint32_t function : path) names.push_back(blame.functions[function].name);
  return names;
}

std::string estimate_text(const std::optional<stats::Estimate>& estimate) {
  return estimate ? fmt::format("{:.2f} ({:.2f} to {:.2f})", estimate->value, estimate->low, estimate->high)
                  : "-";
}

std::string closing_text(const Blame& blame, std::size_t ranked, std::size_t top) {
  std::int64_t all = 0, slow = 0;
  std::map<model::WaitKind, std::int64_t> by_kind;
  for (const JudgedLike& like : blame.likes) {
    all += like.all.count;
    slow += like.slow.count;
    by_kind[like.like.type.kind] += like.all.count;
  }
  const std::string kinds = absl::StrJoin(by_kind, ", ", [](std::string* text, const auto& kind) {
    *text += fmt::format("{} {}", kind.second, name_of(kind.first));
  });
  return (ranked > top ? fmt::format("... and {} more; --top shows them.\n", ranked - top) : "") +
         (all == 0 ? "No wait has a stack in user space.\n"
                   : fmt::format("{} of {} waits with a stack were slow ({}).\n", slow, all, kinds)) +
         losses_text(blame.losses, "Waits that a gap may have touched are left out.");
}

std::string suspect_text(const Blame& blame, const analysis::Suspect& suspect, std::size_t rank) {
  const analysis::Function& function = blame.functions[suspect.function];
  const Evidence& main = suspect.evidence.front();
  std::string text = fmt::format("{}. {}{} lost {}\n", rank, printable(function.name),
                                 function.binary.empty() ? "" : " in " + printable(function.binary),
                                 format_duration(main.lost));
  Table table({"   WAIT", "PROGRAM", ">LIMIT", ">SLOW", ">ELSEWHERE", "LIFT (95%)", ">LOST"});
  for (const Evidence& each : suspect.evidence) {
    const JudgedLike& like = blame.likes[each.like];
    table.add({fmt::format("   {}: {}", name_of(like.like.type.kind), like.like.type.name), like.like.program,
               format_duration(each.limit), fmt::format("{}/{}", each.slow.count, each.all.count),
               fmt::format("{}/{}", each.slow_elsewhere.count, each.all_elsewhere.count),
               estimate_text(each.lift), format_duration(each.lost)});
  }
  text += table.text();
  for (const PathWaits& path : main.paths) {
    text += fmt::format("   {} of {} slow by this path:\n{}", path.slow.count, path.all.count,
                        path.whole ? "" : "      (several callers)\n");
    for (const std::string& name : names_of(blame, path.path)) text += "      " + printable(name) + '\n';
  }
  return text + '\n';
}

Json estimate_json(const stats::Estimate& estimate) {
  return {{"value", estimate.value}, {"low", estimate.low}, {"high", estimate.high}};
}

Json function_json(const analysis::Function& function) {
  return {{"function", function.name}, {"binary", function.binary}};
}

Json like_json(const JudgedLike& judged) {
  return {{"kind", name_of(judged.like.type.kind)},
          {"name", judged.like.type.name},
          {"program", judged.like.program},
          {"limit_ns", judged.limit},
          {"waits", judged.all.count},
          {"slow", judged.slow.count}};
}

Json evidence_json(const Blame& blame, const Evidence& evidence) {
  Json json = like_json(blame.likes[evidence.like]);
  json.update({{"limit_ns", evidence.limit},
               {"waits", evidence.all.count},
               {"slow", evidence.slow.count},
               {"waits_elsewhere", evidence.all_elsewhere.count},
               {"slow_elsewhere", evidence.slow_elsewhere.count},
               {"lift", estimate_json(evidence.lift)},
               {"lost_ns", evidence.lost}});
  for (const PathWaits& path : evidence.paths) {
    json["paths"].push_back({{"path", names_of(blame, path.path)},
                             {"whole", path.whole},
                             {"waits", path.all.count},
                             {"slow", path.slow.count}});
  }
  return json;
}

Json published_json(const Blame& blame, const analysis::PublishedScore& score) {
  Json json = function_json(blame.functions[score.function]);
  json.update({{"failures", score.failures},
               {"successes", score.successes},
               {"failures_observed", score.failures_observed},
               {"successes_observed", score.successes_observed},
               {"observation", estimate_json(score.observation)}});
  if (score.failure) json["failure"] = estimate_json(*score.failure);
  if (score.increase) json["increase"] = estimate_json(*score.increase);
  return json;
}

}  // namespace

std::string suspects_text(const Blame& blame, std::size_t top) {
  std::string text = blame.suspects.empty() ? "No function stands out.\n" : "";
  for (std::size_t i = 0; i < std::min(top, blame.suspects.size()); ++i)
    text += suspect_text(blame, blame.suspects[i], i + 1);
  return text + closing_text(blame, blame.suspects.size(), top);
}

std::string published_text(const Blame& blame, std::size_t top) {
  Table table({"INCREASE (95%)", "FAILURE (95%)", "OBSERVATION (95%)", ">LEAF", ">OBSERVED", "FUNCTION"});
  for (std::size_t i = 0; i < std::min(top, blame.published.size()); ++i) {
    const analysis::PublishedScore& score = blame.published[i];
    table.add(
        {estimate_text(score.increase), estimate_text(score.failure), estimate_text(score.observation),
         fmt::format("{}/{}", score.failures, score.failures + score.successes),
         fmt::format("{}/{}", score.failures_observed, score.failures_observed + score.successes_observed),
         blame.functions[score.function].name});
  }
  return table.text() + closing_text(blame, blame.published.size(), top);
}

Json blame_json(const Blame& blame) {
  Json json = {{"suspects", Json::array()}, {"published", Json::array()}, {"likes", Json::array()}};
  for (const analysis::Suspect& suspect : blame.suspects) {
    Json& entry = json["suspects"].emplace_back(function_json(blame.functions[suspect.function]));
    entry["lost_ns"] = suspect.evidence.front().lost;
    for (const Evidence& evidence : suspect.evidence)
      entry["evidence"].push_back(evidence_json(blame, evidence));
  }
  for (const auto& score : blame.published) json["published"].push_back(published_json(blame, score));
  for (const JudgedLike& like : blame.likes) json["likes"].push_back(like_json(like));
  put_losses(json, blame.losses);
  json["warnings"] = blame.warnings;
  return json;
}

std::string folded_stacks(const Blame& blame, std::size_t top) {
  std::string text;
  for (std::size_t i = 0; i < std::min(top, blame.suspects.size()); ++i) {
    const Evidence& evidence = blame.suspects[i].evidence.front();
    const analysis::Like& like = blame.likes[evidence.like].like;
    for (const PathWaits& stack : evidence.stacks) {
      if (stack.slow.count == 0) continue;
      std::vector<std::string> frames = names_of(blame, stack.path);
      frames.insert(frames.begin(), like.program);
      frames.push_back(fmt::format("[{}: {}]", name_of(like.type.kind), like.type.name));
      for (std::string& frame : frames) std::ranges::replace(frame = printable(frame), ';', ':');
      text +=
          fmt::format("{} {}\n", absl::StrJoin(frames, ";"), std::llround(stack.slow.time / kMicrosecond));
    }
  }
  return text;
}

}  // namespace patlab::report
