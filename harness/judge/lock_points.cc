#include "judge/lock_points.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "analysis/number_table.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/stored.h"

namespace patlab::judge {
namespace {

using analysis::LockClass;

constexpr int kFormat = 1;

// The definition of the classes. A witness's tick includes the locking, so it is a quarter more than a
// trace's.
constexpr double kContendedShare = 0.1;
constexpr double kLongHoldTicks = 64;

std::vector<std::string> column_names() {
  std::vector<std::string> names{
      "format", "threads", "set_hold_ticks", "set_load", "witness_contended_share", "witness_hold_ticks"};
  names.insert(names.end(), analysis::kLockFeatures.begin(), analysis::kLockFeatures.end());
  return names;
}

bool is_near(double value, double boundary) { return value > boundary / 2 && value < boundary * 2; }

}  // namespace

LockClass LockWitness::kind() const {
  if (contended_share < kContendedShare) return LockClass::kLow;
  return hold_ticks >= kLongHoldTicks ? LockClass::kLongHold : LockClass::kHighFrequency;
}

bool LockWitness::is_near_a_boundary() const {
  return is_near(contended_share, kContendedShare) ||
         (kind() != LockClass::kLow && is_near(hold_ticks, kLongHoldTicks));
}

std::vector<LockPoint> join_lock_points(std::string_view printed,
                                        const std::vector<analysis::MeasuredLock>& locks) {
  constexpr double kFewestRequests = 5;
  std::vector<LockPoint> points;
  for (const std::string& line :
       std::vector<std::string>(absl::StrSplit(std::string(printed), '\n', absl::SkipEmpty()))) {
    const Json contest = parse_json(line, "the generator's output");
    const Json& witness = contest.at("witness");
    if (witness.at("requests").get<double>() < kFewestRequests) continue;
    const std::uint64_t address = contest.at("lock");
    const auto lock =
        std::ranges::find_if(locks, [&](const auto& one) { return one.party.address == address; });
    if (lock == locks.end()) fail("the trace lacks a lock of the generator's; is lttng-tools installed?");
    points.push_back({contest.at("threads"),
                      contest.at("set_hold_ticks"),
                      contest.at("set_load"),
                      {witness.at("contended_share"), witness.at("hold_ticks")},
                      analysis::features_of(lock->metrics, lock->tick)});
  }
  return points;
}

std::vector<LockPoint> read_lock_points(const std::filesystem::path& file) {
  std::vector<analysis::NumberTable::Column> columns;
  for (const std::string& name : column_names()) columns.emplace_back(name);
  analysis::NumberTable table(columns);
  table.add_csv(file);
  std::vector<LockPoint> points(table.values().rows());
  if (points.empty()) fail("{}: it has no points", file.string());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const stats::Row row = table.values()[i];
    interpret_json(file.native(), [&] { require_format(row[0], kFormat); });
    if (std::ranges::min(row) < 0) fail("{}: row {} has a negative value", file.string(), i + 1);
    points[i] = {row[1], row[2], row[3], {row[4], row[5]}, {row[6], row[7], row[8], row[9]}};
  }
  return points;
}

void write_lock_points(const std::filesystem::path& file, const std::vector<LockPoint>& points) {
  std::string text = absl::StrJoin(column_names(), ",") + "\n";
  for (const LockPoint& point : points) {
    text += fmt::format("{},{},{:.4g},{:.4g},{:.4g},{:.4g},{:.4g}\n", kFormat, point.threads,
                        point.set_hold_ticks, point.set_load, point.witness.contended_share,
                        point.witness.hold_ticks, fmt::join(point.features, ","));
  }
  write_file(file, text);
}

analysis::LockTraining train_on(const std::vector<LockPoint>& points, std::uint64_t seed) {
  stats::Matrix features(analysis::kLockFeatures.size());
  std::vector<LockClass> classes;
  classes.reserve(points.size());
  for (const LockPoint& point : points) {
    features.add(point.features);
    classes.push_back(point.witness.kind());
  }
  return analysis::train_lock_model(features, classes, seed);
}

LockScore score(const analysis::LockModel& model, const std::vector<LockPoint>& points) {
  LockScore result;
  for (const LockPoint& point : points) {
    const LockClass truth = point.witness.kind();
    const analysis::LockModel::Verdict verdict = model.judge(point.features);
    ++result.confusion[static_cast<int>(truth)][static_cast<int>(verdict.kind)];
    for (auto* tally :
         {&result.all, point.witness.is_near_a_boundary() ? &result.near_boundaries : &result.elsewhere}) {
      ++tally->points;
      tally->right += verdict.kind == truth ? 1 : 0;
      tally->right_by_cluster += verdict.cluster == truth ? 1 : 0;
    }
  }
  return result;
}

}  // namespace patlab::judge
