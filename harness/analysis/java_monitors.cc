#include "analysis/java_monitors.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "analysis/number_table.h"
#include "base/error.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "base/time.h"

namespace patlab::analysis {
namespace {

namespace fs = std::filesystem;

enum Metric : std::uint8_t { kHold, kTier2, kTier3, kGets, kSlow, kNonrec, kRec, kMiss, kUtil };

// In that order. Of two columns that say the same, the fit and the tree take the earlier. R writes "%UTIL" as
// "X.UTIL".
NumberTable empty_table() {
  return NumberTable({{"AVER_HTM", true, {"AVER_HT"}},
                      {"TIER2"},
                      {"TIER3"},
                      {"GETS"},
                      {"SLOW"},
                      {"NONREC", false},
                      {"REC", false},
                      {"%MISS", false, {"X.MISS"}},
                      {"%UTIL", false, {"X.UTIL"}},
                      {"_raw_spin_lock", false},
                      {"ctx_sched_in", false, {"CTX_SWITCH"}},
                      {"delay_mwaitx", false}},
                     "MON-NAME");
}

bool has_java_section(const std::string& lower_case) {
  return absl::StrContains(lower_case, "(inflated) monitors") ||
         absl::StrContains(lower_case, "inflated monitors");
}

// The JVM's own monitors come in another section, and are left out.
void add_report(NumberTable& table, const fs::path& file, const std::string& text) {
  enum { kOutside, kBeforeHeading, kInRows } state = kOutside;
  int number = 0;
  for (const auto line : absl::StrSplit(text, absl::StrContains(text, "\n") ? '\n' : '\r')) {
    ++number;
    const std::vector<std::string> words = absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    const std::string lower = absl::AsciiStrToLower(absl::StrJoin(words, " "));
    if (words.empty()) continue;
    try {
      if (state == kInRows && absl::ascii_isdigit(lower[0])) {
        table.add_row(words);
      } else if (has_java_section(lower)) {
        state = kBeforeHeading;
      } else if (state == kBeforeHeading) {
        table.set_heading(words);
        state = kInRows;
      } else if (state == kInRows && !absl::StartsWith(lower, "legend") &&
                 !absl::EndsWith(lower, "monitors")) {
        fail("expected a monitor's counts or LEGEND, not '{}'", words[0].substr(0, 40));
      } else {
        state = kOutside;
      }
    } catch (const Error& error) {
      fail("{}:{}: {}", file.string(), number, error.what());
    }
  }
}

// A JVM lists many monitors that hardly anybody wants. They would take over the clusters.
bool is_quiet(stats::Row row, const NumberTable& table) {
  constexpr double kBusyUtil = 10, kFewWaits = 100, kRareWaits = 0.01;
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

}  // namespace

bool holds_java_monitors(const fs::path& file) {
  constexpr std::size_t kHead = std::size_t{256} << 10;
  if (!fs::is_regular_file(file)) return false;
  const std::string extension = absl::AsciiStrToLower(file.extension().native());
  if (extension == ".csv" || extension == ".tsv") return true;
  const MappedFile mapped(file);
  std::string head(mapped.bytes().substr(0, kHead));
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) return true;  // To be told about UTF-16.
  absl::AsciiStrToLower(&head);
  return head.find('\0') == std::string::npos && (has_java_section(head) || absl::StrContains(head, "tier2"));
}

JavaMonitors classify_java_monitors(const std::vector<std::string>& files, std::uint64_t seed) {
  NumberTable table = empty_table();
  bool has_csv = false;
  std::vector<std::string> origins;
  for (const fs::path file : files) {
    const std::string text = read_table_text(file);
    const bool is_report = has_java_section(absl::AsciiStrToLower(text));
    is_report ? add_report(table, file, text) : table.add_csv(file);
    has_csv |= !is_report;
    for (int row = 1; origins.size() < table.values().rows(); ++row)
      origins.push_back(is_report ? file.string() : fmt::format("{} row {}", file.string(), row));
  }
  const std::string origin =
      files.size() == 1 ? files[0] : fmt::format("{} and {} more", files[0], files.size() - 1);
  const stats::Matrix& rows = table.values();
  if (rows.rows() == 0) fail("{}: no Java monitor is listed", origin);
  // In a table that is already scaled, zero means nothing.
  const bool raw =
      std::none_of(rows.data(), rows.data() + rows.rows() * rows.columns(), [](double x) { return x < 0; });

  JavaMonitors result;
  for (std::size_t column = 0; column < rows.columns(); ++column) {
    if (table.has(column)) result.columns.push_back(table.columns()[column].name);
  }
  std::vector<std::size_t> busy;
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    const std::string& label = table.labels()[i];
    JavaMonitor& monitor = result.monitors.emplace_back(label.empty() ? origins[i] : label, origins[i]);
    for (std::size_t column = 0; column < rows.columns(); ++column) {
      if (table.has(column)) monitor.values.push_back(rows[i][column]);
    }
    if (raw && is_quiet(rows[i], table)) {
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
    if (has_csv) fail("{}: {}", origin, result.no_fit);
    for (const std::size_t i : busy)
      result.monitors[i].evidence = {"Threads waited for it, but there is no fit to tell why."};
  }
  return result;
}

}  // namespace patlab::analysis
