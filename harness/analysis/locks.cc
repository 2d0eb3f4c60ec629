#include "analysis/locks.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "analysis/lock_model.h"
#include "base/text.h"

namespace patlab::analysis {
namespace {

using Rule = stats::DecisionTree::Rule;

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

// " (above 10.0%)", for the rule's closest test of that feature.
std::string bound_text(const Rule& rule, LockFeature feature, const auto& format) {
  std::string text;
  for (const auto& test : rule.tests) {
    if (test.column == feature)
      text = fmt::format(" ({} {})", test.above ? "above" : "up to", format(test.threshold));
  }
  return text;
}

std::string waiting_text(const LockMetrics& metrics, const Rule& rule) {
  return fmt::format("Somebody waited for {}{} of the {} that it was in use. The waits add up to {}.",
                     percent(metrics.contended_share()), bound_text(rule, kContended, percent),
                     format_duration(metrics.span), format_duration(metrics.waited));
}

std::string holding_text(const ClassifiedLock& lock, const Rule& rule) {
  const LockMetrics& metrics = lock.metrics;
  const auto as_time = [&](double ticks) {
    return format_duration(std::llround(ticks * static_cast<double>(lock.tick)));
  };
  return fmt::format("The holds{} took {} on average{}, and the longest {}. It was taken {} times a second.",
                     metrics.awaited_holds > 0 ? " that they waited for" : "",
                     format_duration(metrics.awaited_hold()), bound_text(rule, kHoldTicks, as_time),
                     format_duration(metrics.longest_hold),
                     format_number(ratio(metrics.nonrec, to_seconds(metrics.span))));
}

// Threads that collide once as they start would make a lock look contended for all of its short life.
bool is_negligible(const LockMetrics& metrics, Nanos trace_length) {
  constexpr Nanos kNoticeable = 10 * kMillisecond;
  constexpr double kShareOfTrace = 0.05;
  const Nanos stalled = std::max(metrics.contended, metrics.unexplained);
  return stalled < kNoticeable && ratio(stalled, trace_length) < kShareOfTrace;
}

bool waits_are_unexplained(const LockMetrics& metrics) {
  return ratio(metrics.unexplained, metrics.waited) > 0.5 &&
         ratio(metrics.unexplained, metrics.span) >= kContendedShare;
}

void classify_by_waits(ClassifiedLock& lock, const LockModel& model) {
  LockFeatures features = features_of(lock.metrics, lock.tick);
  const LockModel::Verdict if_short = model.judge(features);
  features[kHoldTicks] = std::numeric_limits<float>::max();
  const bool low = if_short.kind == LockClass::kLow && model.judge(features).kind == LockClass::kLow;
  lock.kind = low ? LockClass::kLow : LockClass::kUnknown;
  lock.evidence = {waiting_text(lock.metrics, if_short.rule)};
  if (!low)
    lock.evidence.emplace_back(
        "It is contended, but futex calls do not show whether its holds are long or many.");
}

void classify_by_holds(ClassifiedLock& lock, const LockModel& model) {
  const LockModel::Verdict verdict = model.judge(features_of(lock.metrics, lock.tick));
  lock.kind = verdict.kind;
  lock.place = verdict.place;
  lock.evidence = {waiting_text(lock.metrics, verdict.rule), holding_text(lock, verdict.rule)};
  if (waits_are_unexplained(lock.metrics)) {
    lock.kind = LockClass::kUnknown;
    lock.evidence = {
        fmt::format("Threads waited {} in all for holds that the trace does not show. The holder is in "
                    "another process, or never let go.",
                    format_duration(lock.metrics.unexplained))};
  } else if (verdict.kind == LockClass::kUnknown) {
    lock.evidence.push_back(
        fmt::format("It was held for {} of that time, which makes it unlike any lock that the "
                    "model was trained on.",
                    percent(lock.metrics.util())));
  }
}

}  // namespace

LockAnalysis classify_locks(const trace::Trace& trace, const LockQuery& query,
                            const std::filesystem::path& model_file) {
  const LockModel model = read_lock_model(model_file);
  LockAnalysis result{.map = model.map()};
  for (MeasuredLock& measured : measure_locks(trace, query, result)) {
    ClassifiedLock& lock = result.locks.emplace_back(std::move(measured));
    (lock.metrics.has_holds ? classify_by_holds : classify_by_waits)(lock, model);
    if (lock.kind == LockClass::kLow || !is_negligible(lock.metrics, result.length)) continue;
    lock.kind = LockClass::kLow;
    lock.evidence = {fmt::format("Threads waited only {} in all, in a trace of {}.",
                                 format_duration(lock.metrics.waited), format_duration(result.length))};
  }
  return result;
}

}  // namespace patlab::analysis
