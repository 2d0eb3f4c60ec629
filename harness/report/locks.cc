#include "report/locks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/lock_model.h"
#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "model/losses_json.h"
#include "report/losses.h"

namespace patlab::report {
namespace {

using analysis::ClassifiedLock;
using analysis::JavaMonitor;
using analysis::LockClass;
using analysis::LockMetrics;

constexpr std::array kTypes{"mutex", "spinlock", "rwlock", "semaphore"};

std::string hundredths(double share) { return fmt::format("{:.1f}", 100 * share); }

// The remedies of the classes that call for any, or else the good news.
std::string remedies_text(const auto& locks) {
  std::string text;
  for (const LockClass kind : {LockClass::kLongHold, LockClass::kHighFrequency}) {
    if (std::ranges::none_of(locks, [&](const auto& lock) { return lock.kind == kind; })) continue;
    text += fmt::format("\nFor a {} lock:\n", name_of(kind));
    for (const std::string_view remedy : analysis::remedies(kind)) text += wrapped("  - ", remedy);
  }
  const bool all_low =
      std::ranges::all_of(locks, [](const auto& lock) { return lock.kind == LockClass::kLow; });
  return all_low ? "\nNone of them is contended enough to need a change.\n" : text;
}

Json class_json(const auto& lock) {
  return {{"name", lock.name},
          {"class", name_of(lock.kind)},
          {"evidence", lock.evidence},
          {"remedies", analysis::remedies(lock.kind)},
          {"components", lock.place ? Json(*lock.place) : Json()}};
}

std::vector<std::string> row_of(const ClassifiedLock& lock) {
  constexpr std::size_t kLongestName = 40;
  const LockMetrics& m = lock.metrics;
  const auto known = [&](std::string text) { return m.has_holds ? std::move(text) : "-"; };
  return {lock.name.size() > kLongestName ? "..." + lock.name.substr(lock.name.size() - kLongestName + 3)
                                          : lock.name,
          name_of(lock.kind),
          known(std::to_string(m.gets())),
          known(std::to_string(m.nonrec)),
          std::to_string(m.slow),
          known(std::to_string(m.rec)),
          known(hundredths(m.miss())),
          known(hundredths(m.util())),
          known(format_duration(m.average_hold())),
          hundredths(m.contended_share()),
          format_duration(m.waited)};
}

std::string details_text(const ClassifiedLock& lock) {
  const LockMetrics& m = lock.metrics;
  std::string text = fmt::format("\n{}: {}{}\n", name_of(lock.kind), describe(lock.party),
                                 lock.party.pid ? fmt::format(", in process {}", *lock.party.pid) : "");
  for (const std::string& sentence : lock.evidence) text += wrapped("  ", sentence);
  if (m.failed_tries > 0) text += fmt::format("  {} tries failed.\n", m.failed_tries);
  if (m.spun > 0) text += fmt::format("  Threads spun for {}.\n", format_duration(m.spun));
  if (m.given_up > 0) text += fmt::format("  {} waits ended without the lock.\n", m.given_up);
  if (m.samples) text += fmt::format("  CPU samples in lock code: {}.\n", *m.samples);
  return text;
}

Json metrics_json(const ClassifiedLock& lock) {
  const LockMetrics& m = lock.metrics;
  const auto known = [&](auto value) { return m.has_holds ? Json(value) : Json(); };
  return {{"gets", known(m.gets())},
          {"nonrec", known(m.nonrec)},
          {"slow", m.slow},
          {"rec", known(m.rec)},
          {"miss", known(m.miss())},
          {"util", known(m.util())},
          {"average_hold_ns", known(m.average_hold())},
          {"awaited_hold_ns", known(m.awaited_hold())},
          {"longest_hold_ns", known(m.longest_hold)},
          {"hold_ticks", known(analysis::features_of(m, lock.tick)[analysis::kHoldTicks])},
          {"tick_ns", known(lock.tick)},
          {"contended_share", m.contended_share()},
          {"waited_ns", m.waited},
          {"in_use_ns", m.span},
          {"given_up", known(m.given_up)},
          {"failed_tries", known(m.failed_tries)},
          {"spun_ns", known(m.spun)},
          {"samples_in_lock_code", m.samples ? Json(*m.samples) : Json()}};
}

std::vector<JavaMonitor> contended_first(std::vector<JavaMonitor> monitors, std::size_t top) {
  std::ranges::stable_partition(monitors, [](const JavaMonitor& one) { return one.kind != LockClass::kLow; });
  monitors.resize(std::min(monitors.size(), top));
  return monitors;
}

}  // namespace

std::string locks_text(const analysis::LockAnalysis& result) {
  Table table({"LOCK", "CLASS", ">GETS", ">NONREC", ">SLOW", ">REC", ">%MISS", ">%UTIL", ">AVER_HTM",
               ">%CONT", ">WAITED"});
  std::string details;
  for (const ClassifiedLock& lock : result.locks) {
    table.add(row_of(lock));
    if (lock.kind != LockClass::kLow) details += details_text(lock);
  }
  std::string text = table.text();
  if (result.left_out > 0)
    text += fmt::format("and {} more that were waited for less; --top shows them\n", result.left_out);
  text += details + remedies_text(result.locks);
  for (const std::string& sentence : result.missing) text += "\n" + wrapped("", sentence);
  return text +
         losses_text(result.losses, "Counts are too low by what the gaps held. Shares leave the gaps out.");
}

Json locks_json(const analysis::LockAnalysis& result) {
  Json json = {{"locks", Json::array()}, {"left_out", result.left_out}, {"missing", result.missing}};
  for (const ClassifiedLock& lock : result.locks) {
    Json& entry = json["locks"].emplace_back(class_json(lock));
    entry["type"] = lock.metrics.has_holds ? kTypes[static_cast<int>(lock.type)] : "futex";
    entry["party"] = lock.party;
    entry["metrics"] = metrics_json(lock);
  }
  put_losses(json, result.losses);
  json["warnings"] = result.warnings;
  return json;
}

std::string monitors_text(const analysis::JavaMonitors& result, std::size_t top) {
  constexpr std::size_t kMostColumns = 9;
  const std::size_t columns = std::min(result.columns.size(), kMostColumns);
  std::vector<std::string> headings{"CLASS"};
  for (std::size_t i = 0; i < columns; ++i) headings.push_back(">" + result.columns[i]);
  headings.insert(headings.end(), {"MONITOR", "FROM"});
  Table table(headings);
  const std::vector<JavaMonitor> shown = contended_first(result.monitors, top);
  std::string details;
  for (const JavaMonitor& monitor : shown) {
    std::vector<std::string> cells{name_of(monitor.kind)};
    for (std::size_t i = 0; i < columns; ++i) cells.push_back(format_number(monitor.values[i]));
    cells.insert(cells.end(), {monitor.name == monitor.origin ? "-" : monitor.name, monitor.origin});
    table.add(cells);
    if (!monitor.by_own_counts) continue;
    details += "\n" + wrapped(fmt::format("{}: ", name_of(monitor.kind)),
                              monitor.name == monitor.origin ? monitor.name
                                                             : monitor.name + ", in " + monitor.origin);
    for (const std::string& sentence : monitor.evidence) details += wrapped("  ", sentence);
  }
  std::string text = table.text();
  if (shown.size() < result.monitors.size())
    text += fmt::format("and {} more; --top shows them\n", result.monitors.size() - shown.size());
  text += details + remedies_text(result.monitors);
  if (result.clustering)
    return text +
           "\nThe clusters compare these monitors with one another, so the data has to hold all three "
           "kinds.\n";
  return text + "\n" +
         wrapped("No fit: ", result.no_fit + ". Give the reports of more runs, under different loads.");
}

Json monitors_json(const analysis::JavaMonitors& result, std::size_t top) {
  const std::vector<JavaMonitor> shown =
      top < result.monitors.size() ? contended_first(result.monitors, top) : result.monitors;
  Json json = {{"locks", Json::array()}, {"left_out", result.monitors.size() - shown.size()}};
  for (const JavaMonitor& monitor : shown) {
    Json& entry = json["locks"].emplace_back(class_json(monitor));
    entry["origin"] = monitor.origin;
    for (std::size_t i = 0; i < result.columns.size(); ++i)
      entry["metrics"][result.columns[i]] = monitor.values[i];
  }
  if (!result.clustering) json["no_fit"] = result.no_fit;
  return json;
}

}  // namespace patlab::report
