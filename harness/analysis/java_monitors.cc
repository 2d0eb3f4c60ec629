#include "analysis/java_monitors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/java_counts.h"
#include "base/error.h"
#include "base/text.h"

namespace patlab::analysis {
namespace {

using enum JavaCounts::Metric;

constexpr double kBusyUtil = 10;

// A JVM lists many monitors that hardly anybody wants. They would take over the clusters.
bool is_quiet(stats::Row row, const NumberTable& table) {
  constexpr double kFewWaits = 100, kRareWaits = 0.01;
  const double waits = row[kSlow] + row[kTier2] + row[kTier3];
  return waits == 0 ||
         (table.has(kUtil) && row[kUtil] < kBusyUtil && waits < std::max(kFewWaits, kRareWaits * row[kGets]));
}

// The longest holds are one class. Of the other two, the one that spins more is asked for more often.
std::vector<LockClass> name_clusters(const Clustering& fit, const stats::Scaling& scaling) {
  if (scaling.deviations[kHold] == 0)
    fail("AVER_HTM is constant, so long holds cannot be told from short ones");
  const bool spins = scaling.deviations[kTier2] > 0 || scaling.deviations[kTier3] > 0;
  if (!spins && scaling.deviations[kSlow] == 0)
    fail("TIER2, TIER3 and SLOW are constant, so frequent requests cannot be told from few");
  const stats::Matrix means = scaling.apply(fit.means);
  const auto pressure = [&](std::size_t i) {
    return spins ? means[i][kTier2] + means[i][kTier3] : means[i][kSlow];
  };
  std::array<std::size_t, kClusters> order{0, 1, 2};
  std::ranges::sort(order, std::greater(), [&](std::size_t i) { return means[i][kHold]; });
  if (pressure(order[1]) < pressure(order[2])) std::swap(order[1], order[2]);
  std::vector<LockClass> names(kClusters);
  names[order[0]] = LockClass::kLongHold;
  names[order[1]] = LockClass::kHighFrequency;
  names[order[2]] = LockClass::kLow;
  return names;
}

void fit(JavaMonitors& result, const std::vector<std::size_t>& busy, std::uint64_t seed) {
  constexpr int kTreeDepth = 2;
  Columns data{result.columns, stats::Matrix(result.columns.size()), {"AVER_HTM", "TIER2"}};
  for (const std::size_t i : busy) data.values.add(result.monitors[i].values);
  Clustering clustering = cluster(data, seed);
  result.names = name_clusters(clustering, stats::fit_scaling(data.values));
  stats::Labels classes;
  classes.reserve(busy.size());
  for (std::size_t i = 0; i < busy.size(); ++i) {
    const std::size_t label = clustering.clusters.labels[i];
    const stats::Row mean = clustering.means[label];
    JavaMonitor& monitor = result.monitors[busy[i]];
    monitor.kind = result.names[label];
    monitor.place = {clustering.places[i][0], clustering.places[i][1]};
    monitor.evidence = {
        fmt::format("Its cluster's means are AVER_HTM {}, TIER2 {}, TIER3 {}, SLOW {} and GETS {}.",
                    format_number(mean[kHold]), format_number(mean[kTier2]), format_number(mean[kTier3]),
                    format_number(mean[kSlow]), format_number(mean[kGets]))};
    classes.push_back(static_cast<std::size_t>(monitor.kind));
  }
  result.tree = stats::grow_tree(data.values, classes, kTreeDepth);
  result.clustering = std::move(clustering);
}

// A fit names three clusters even if all runs are of one kind, and one report allows no fit. Hold times are
// in the ticks of a clock of 0.5 to 5 GHz, so those far enough out are long or short on any machine.
void judge_by_own_counts(JavaMonitor& monitor, stats::Row row) {
  constexpr double kLongHold = 1e6, kShortHold = 4000, kOften = 0.1;
  const bool held = row[kUtil] >= kBusyUtil;
  const bool blocks = held && row[kSlow] >= kOften * row[kGets];
  const bool yields = held && row[kSlow] + row[kTier3] >= kOften * row[kGets];
  const bool brief = row[kHold] <= kShortHold;
  LockClass kind = monitor.kind;
  if (blocks && row[kHold] >= kLongHold) {
    kind = LockClass::kLongHold;
  } else if (yields && brief) {
    kind = LockClass::kHighFrequency;
  } else if ((blocks && kind == LockClass::kLow) || (brief && kind == LockClass::kLongHold)) {
    kind = LockClass::kUnknown;
  }
  if (kind == monitor.kind) return;
  monitor.evidence = {
      fmt::format("It was held for {}% of the time, and {} ticks of JLM's clock on average. Of {} requests "
                  "{} blocked, and threads yielded {} times.",
                  format_number(row[kUtil]), format_number(row[kHold]), format_number(row[kGets]),
                  format_number(row[kSlow]), format_number(row[kTier3]))};
  if (monitor.place)
    monitor.evidence.push_back(fmt::format("That rules out its cluster's name, {}.", name_of(monitor.kind)));
  monitor.kind = kind;
  monitor.by_own_counts = true;
}

}  // namespace

JavaMonitors classify_java_monitors(const std::vector<std::string>& files, std::uint64_t seed) {
  const JavaCounts counts = read_java_counts(files);
  const NumberTable& table = counts.table;
  const stats::Matrix& rows = table.values();
  JavaMonitors result;
  for (std::size_t column = 0; column < rows.columns(); ++column) {
    if (table.has(column)) result.columns.push_back(table.columns()[column].name);
  }
  std::vector<std::size_t> busy;
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    const std::string& label = table.labels()[i];
    JavaMonitor& monitor =
        result.monitors.emplace_back(label.empty() ? counts.origins[i] : label, counts.origins[i]);
    for (std::size_t column = 0; column < rows.columns(); ++column) {
      if (table.has(column)) monitor.values.push_back(rows[i][column]);
    }
    if (!counts.scaled && is_quiet(rows[i], table)) {
      monitor.kind = LockClass::kLow;
      monitor.evidence = {"Few requests blocked or spun, if any."};
    } else {
      busy.push_back(i);
    }
  }
  try {
    fit(result, busy, seed);
  } catch (const Error& error) {
    const std::size_t quiet = rows.rows() - busy.size();
    result.no_fit = error.what();
    if (quiet > 0) result.no_fit += fmt::format("; {} that hardly anybody waited for do not count", quiet);
    if (counts.has_csv) fail("{}: {}", counts.source, result.no_fit);
    for (const std::size_t i : busy)
      result.monitors[i].evidence = {"Threads waited for it, but there is no fit to tell why."};
  }
  if (!counts.scaled && table.has(kUtil)) {
    for (const std::size_t i : busy) judge_by_own_counts(result.monitors[i], rows[i]);
  }
  return result;
}

}  // namespace patlab::analysis
