#include "report/validation.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/table.h"
#include "report/reason.h"
#include "report/verdict_totals.h"

namespace patlab::report {
namespace {

using judge::Verdict;
using Entries = std::vector<judge::BaselineChanges::Entry>;

constexpr std::size_t kMostListed = 20;

// Calls `visit` with the name and the tally of each detector that was scored, then of each part, then of all.
void each_tally(const judge::Validation& validation,
                const std::function<void(const std::string&, const judge::Tally&)>& visit) {
  const auto visit_scored = [&](const std::string& name, const judge::Tally& tally) {
    if (tally.hits + tally.misses + tally.false_alarms + tally.quiet + tally.undecided > 0)
      visit(name, tally);
  };
  for (const std::string& pattern : validation.patterns)
    visit_scored(pattern, judge::tally(validation, pattern));
  for (const std::string& part : judge::kParts) visit_scored(part, judge::tally(validation, "", part));
  visit_scored("all", judge::tally(validation, ""));
}

std::string tables(const judge::Validation& validation) {
  Table firing({"DETECTOR", ">HIT", ">MISS", ">FALSE", ">QUIET", ">UNSURE", "PRECISION", "RECALL", "F1"});
  Table aim({"DETECTOR", "CULPRIT", "PLACE", ">OVERLAP", ">DELAY"});
  each_tally(validation, [&](const std::string& name, const judge::Tally& tally) {
    const std::string row =
        name == "all" || std::ranges::count(judge::kParts, name) > 0 ? "(" + name + ")" : name;
    firing.add({row, std::to_string(tally.hits), std::to_string(tally.misses),
                std::to_string(tally.false_alarms), std::to_string(tally.quiet),
                std::to_string(tally.undecided), rate_text(tally.precision), rate_text(tally.recall),
                tally.f1
                    ? fmt::format("{:.2f} ({:.2f}-{:.2f})", tally.f1->value, tally.f1->low, tally.f1->high)
                    : "-"});
    aim.add({row, rate_text(tally.culprit), rate_text(tally.place),
             tally.overlap ? fmt::format("{:.2f}", *tally.overlap) : "-",
             tally.delay ? format_duration(*tally.delay) : "-"});
  });
  return firing.text() + '\n' + aim.text() +
         "In brackets, 95% confidence intervals. Overlap and delay are medians.\n";
}

std::string listed(const std::vector<std::string>& items) {
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), kMostListed); ++i) text += items[i];
  if (items.size() > kMostListed)
    text += fmt::format("... and {} more; --json lists them all.\n", items.size() - kMostListed);
  return text;
}

std::string section(const char* title, const Entries& entries, const char* label) {
  std::vector<std::string> items;
  for (const auto& entry : entries) {
    const std::string margins =
        fmt::format("{}: from {} to {} times its threshold", entry.detector,
                    format_number(entry.margin_before), format_number(entry.margin_after));
    items.push_back("  " + printable(entry.run) + '\n' +
                    reason_text(label, entry.fault.empty() ? margins : entry.fault));
  }
  return items.empty() ? "" : fmt::format("\n{}:\n{}", title, listed(items));
}

}  // namespace

std::string rate_text(const std::optional<judge::Rate>& rate) {
  if (!rate) return "-";
  return fmt::format("{:.2f} {}/{} ({:.2f}-{:.2f})", rate->value, rate->right, rate->of, rate->low,
                     rate->high);
}

std::string validation_text(const judge::Validation& validation, bool list_faults) {
  std::vector<std::string> faults;
  for (const judge::RunScore& run : validation.runs) {
    const auto& [verdict, reason] = run.judgement;
    if (!list_faults || verdict == Verdict::kPass || verdict == Verdict::kSkip) continue;
    faults.push_back(
        fmt::format("\n{} {}\n{}", name_of(verdict), printable(run.name), reason_text("   ", reason)));
  }
  return tables(validation) + listed(faults) + fmt::format("\n{}.\n", verdict_totals(validation));
}

Json tally_json(const judge::Tally& tally) {
  Json json = {{"hits", tally.hits},
               {"misses", tally.misses},
               {"false_alarms", tally.false_alarms},
               {"quiet", tally.quiet},
               {"undecided", tally.undecided}};
  for (const auto& [key, rate] : {std::pair{"precision", tally.precision},
                                  {"recall", tally.recall},
                                  {"f1", tally.f1},
                                  {"culprit", tally.culprit},
                                  {"place", tally.place}}) {
    if (!rate) continue;
    json[key] = {{"value", rate->value},
                 {"right", rate->right},
                 {"of", rate->of},
                 {"low", rate->low},
                 {"high", rate->high}};
  }
  if (tally.overlap) json["overlap"] = *tally.overlap;
  if (tally.delay) json["delay_ns"] = *tally.delay;
  return json;
}

Json validation_json(const judge::Validation& validation) {
  Json json = validation;
  each_tally(validation, [&](const std::string& name, const judge::Tally& tally) {
    json["totals"][name] = tally_json(tally);
  });
  return json;
}

std::string baseline_text(const judge::BaselineChanges& changes) {
  return section("Fixed", changes.fixed, "    was: ") + section("Broke", changes.broke, "    ") +
         section("Margins that shrank", changes.shrank, "    ") +
         fmt::format("\nAgainst the baseline: {} fixed, {} broke, {} with less margin.\n",
                     changes.fixed.size(), changes.broke.size(), changes.shrank.size());
}

Json baseline_json(const judge::BaselineChanges& changes) {
  const auto list = [](const Entries& entries) {
    Json all = Json::array();
    for (const auto& entry : entries) {
      Json& json = all.emplace_back(Json{{"case", entry.run}, {"detector", entry.detector}});
      if (!entry.fault.empty()) {
        json["fault"] = entry.fault;
        continue;
      }
      json["margin_before"] = entry.margin_before;
      json["margin_after"] = entry.margin_after;
    }
    return all;
  };
  return {{"fixed", list(changes.fixed)}, {"broke", list(changes.broke)}, {"shrank", list(changes.shrank)}};
}

}  // namespace patlab::report
