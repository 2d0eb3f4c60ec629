#include "report/adapt.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/span_json.h"
#include "base/table.h"
#include "base/text.h"
#include "detect/diagnosis_json.h"
#include "report/blame.h"
#include "report/findings.h"
#include "report/html/charts.h"

namespace patlab::report {
namespace {

using analysis::AdaptSummary;

constexpr std::size_t kShownSeries = 20;
constexpr std::size_t kShownSuspects = 10;

std::string since_start(const AdaptSummary& summary, Nanos time) {
  return fmt::format("{:.2f} s", to_seconds(time - summary.span.begin));
}

std::string decisions_text(const AdaptSummary& summary) {
  std::vector<AdaptSummary::Episode> episodes = summary.episodes;
  // Of those at one time, the one that changed most comes first: its callers only pass the change on.
  std::ranges::stable_sort(episodes, {}, [](const AdaptSummary::Episode& episode) {
    return std::pair(episode.on, -ratio(episode.peak, episode.usual));
  });
  std::multimap<Nanos, std::string> lines;
  const auto add = [&](Nanos time, std::string_view what, const std::string& subject,
                       const std::string& why) {
    lines.emplace(time, fmt::format("{:>9}  {:<5}  {}\n{:18}{}\n", since_start(summary, time), what,
                                    printable(subject), "", printable(why)));
  };
  for (const AdaptSummary::Episode& episode : episodes) {
    const std::string name = pair_name(summary.head.profile.series[episode.series]);
    add(episode.on, "on", name, episode.why_on);
    if (episode.off) add(*episode.off, "off", name, episode.why_off);
  }
  for (const auto& [time, reason] : summary.stale) add(time, "stale", "Learn the profile again", reason);
  std::string text;
  for (const auto& [time, line] : lines) text += line;
  return text.empty() ? text : text + '\n';
}

std::string capture_text(const AdaptSummary& summary, const loop::Captured& captured) {
  const analysis::AdaptCapture& capture = captured.capture;
  std::string text =
      fmt::format("\n{}, from {} to {}\n", printable(captured.folder.string()),
                  since_start(summary, capture.span.begin), since_start(summary, capture.span.end));
  if (!capture.enabled.empty())
    text += wrapped("Also traced: ", printable(absl::StrJoin(capture.enabled, ", ")));
  for (const std::string& event : capture.left_out) text += wrapped("Not traced: ", printable(event));
  if (!captured.before.findings.empty())
    text += fmt::format("\nBefore the trigger:\n{}\nAfter it:", diagnosis_text(captured.before));
  if (captured.during) text += '\n' + diagnosis_text(*captured.during);
  if (captured.blame) text += '\n' + suspects_text(*captured.blame, kShownSuspects);
  return text;
}

std::vector<std::string> never_called(const AdaptSummary& summary) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < summary.readings.size(); ++i) {
    if (summary.readings[i] == 0) names.push_back(summary.head.profile.series[i].name());
  }
  return names;
}

}  // namespace

std::string pair_name(const analysis::Series& series) {
  return short_name(series.parent) + " > " + short_name(series.child);
}

std::string learned_text(const analysis::Profile& profile) {
  Table table({"SERIES", "KIND", ">CALLS", ">VARIATION", ">BASELINE"});
  for (std::size_t i = 0; i < std::min(kShownSeries, profile.series.size()); ++i) {
    const analysis::Series& series = profile.series[i];
    table.add({pair_name(series), analysis::kCallKinds[static_cast<int>(series.kind)],
               std::to_string(series.calls), fmt::format("{:.2f}", series.variation),
               fmt::format("{} {}", format_number(series.baseline_ms), series.unit())});
  }
  return fmt::format("{}\nThe profile follows {} of {} pairs.\n", table.text(), profile.series.size(),
                     profile.pairs_seen);
}

std::string adapt_text(const AdaptSummary& summary, const std::vector<loop::Captured>& captures) {
  std::string text = decisions_text(summary);
  text += fmt::format("Followed {} series for {} periods of {}. ", summary.head.profile.series.size(),
                      summary.periods, format_duration(summary.head.profile.period));
  text += summary.episodes.empty() ? "Nothing was switched on.\n"
                                   : fmt::format("Tracing was on for {} of them.\n", summary.periods_on);
  if (const auto names = never_called(summary); !names.empty()) {
    text +=
        fmt::format("{} of the series had no call, such as {}: is the profile stale, or another program's?\n",
                    names.size(), printable(names.front()));
  }
  for (const loop::Captured& captured : captures) text += capture_text(summary, captured);
  return text;
}

Json adapt_json(const AdaptSummary& summary, const std::vector<loop::Captured>& captures) {
  Json json = {{"clock", summary.head.clock}};
  put_span(json, summary.span);
  json.update({{"period_ns", summary.head.profile.period},
               {"periods", summary.periods},
               {"periods_on", summary.periods_on},
               {"series", summary.head.profile.series.size()},
               {"never_called", never_called(summary)},
               {"rules", summary.head.rules},
               {"switches", Json::array()},
               {"stale", Json::array()},
               {"captures", Json::array()}});
  for (const AdaptSummary::Episode& episode : summary.episodes) {
    const analysis::Series& series = summary.head.profile.series[episode.series];
    Json& one =
        json["switches"].emplace_back(Json{{"parent", series.parent},
                                           {"child", series.child},
                                           {"kind", analysis::kCallKinds[static_cast<int>(series.kind)]},
                                           {"unit", series.unit()},
                                           {"forecast", episode.usual},
                                           {"peak", episode.peak},
                                           {"on_ns", episode.on},
                                           {"why_on", episode.why_on}});
    if (episode.off) one.update({{"off_ns", *episode.off}, {"why_off", episode.why_off}});
  }
  for (const auto& [time, reason] : summary.stale)
    json["stale"].push_back({{"at_ns", time}, {"reason", reason}});
  for (const loop::Captured& captured : captures) {
    Json& one = json["captures"].emplace_back(captured.capture);
    one["before"] = captured.before;
    if (captured.during) one["during"] = *captured.during;
    if (captured.blame) one["blame"] = blame_json(*captured.blame);
  }
  return json;
}

}  // namespace patlab::report
