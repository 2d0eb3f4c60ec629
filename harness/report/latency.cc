#include "report/latency.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/span_json.h"
#include "base/table.h"
#include "model/losses_json.h"
#include "report/losses.h"

namespace patlab::report {
namespace {

using analysis::Latencies;
using stats::Histogram;

struct Percentile {
  const char* label;
  const char* key;
  double share;
};
constexpr std::array<Percentile, 4> kPercentiles{
    {{"p50", "p50_ns", 0.5}, {"p90", "p90_ns", 0.9}, {"p99", "p99_ns", 0.99}, {"p99.9", "p999_ns", 0.999}}};

std::string format_mean(const Histogram& histogram) {
  return format_duration(histogram.sum() / histogram.count());
}

std::string summary_text(const Histogram& histogram) {
  std::string text = fmt::format("count {}, mean {}, min {}, max {}, total {}\n", histogram.count(),
                                 format_mean(histogram), format_duration(histogram.min()),
                                 format_duration(histogram.max()), format_duration(histogram.sum()));
  for (const Percentile& percentile : kPercentiles) {
    text += fmt::format("{} {}, ", percentile.label, format_duration(histogram.quantile(percentile.share)));
  }
  return text + fmt::format("each within {:.1f}%\n", 100 * Histogram::kPrecision);
}

std::string histogram_text(const Histogram& histogram) {
  constexpr int kWidestBar = 50;
  const auto buckets = histogram.doubling_buckets();
  const std::int64_t fullest = std::ranges::max(buckets, {}, &Histogram::Bucket::count).count;
  Table table({">FROM", ">COUNT", ""});
  for (const Histogram::Bucket& bucket : buckets) {
    const auto width = static_cast<std::size_t>(std::ceil(kWidestBar * ratio(bucket.count, fullest)));
    table.add({format_duration(static_cast<Nanos>(bucket.low)), std::to_string(bucket.count),
               std::string(width, '#')});
  }
  return table.text();
}

std::string groups_text(const Latencies& latencies) {
  Table table(
      {absl::AsciiStrToUpper(latencies.grouped_by), ">COUNT", ">TOTAL", ">MEAN", ">P50", ">P99", ">MAX"});
  for (const auto& [subject, histogram] : latencies.groups) {
    table.add({subject.name, std::to_string(histogram.count()), format_duration(histogram.sum()),
               format_mean(histogram), format_duration(histogram.quantile(0.5)),
               format_duration(histogram.quantile(0.99)), format_duration(histogram.max())});
  }
  if (latencies.groups_left_out == 0) return table.text();
  return table.text() + fmt::format("and {} more; --top shows them\n", latencies.groups_left_out);
}

std::string worst_text(const Latencies& latencies) {
  Table table({">WORST", "BEGAN", "WHO", "WHAT"});
  for (const analysis::LatencyCase& wait : latencies.worst) {
    table.add({format_duration(wait.span.length()), format_timestamp(wait.span.begin),
               wait.thread ? describe(*wait.thread) : "unknown", wait.detail});
  }
  return table.text();
}

void put_figures(Json& json, const Histogram& histogram) {
  const auto put = [&](const char* key, Nanos value) {
    json[key] = histogram.count() > 0 ? Json(value) : Json();
  };
  json["count"] = histogram.count();
  json["total_ns"] = histogram.sum();
  put("mean_ns", histogram.sum() / std::max<std::int64_t>(histogram.count(), 1));
  put("min_ns", histogram.min());
  put("max_ns", histogram.max());
  for (const Percentile& percentile : kPercentiles) put(percentile.key, histogram.quantile(percentile.share));
}

}  // namespace

std::string latency_text(const Latencies& latencies) {
  std::string text = latencies.measures;
  if (latencies.histogram.count() == 0) {
    text += ": the events were enabled, and there was none.\n";
  } else {
    text += ":\n" + summary_text(latencies.histogram) + "\n" + histogram_text(latencies.histogram);
  }
  if (!latencies.worst.empty()) text += "\n" + groups_text(latencies) + "\n" + worst_text(latencies);
  return text + losses_text(latencies.losses, "Waits that a gap may have touched are left out.");
}

Json latency_json(const Latencies& latencies) {
  Json json;
  json["kind"] = latencies.kind;
  if (!latencies.part.empty()) json["part"] = latencies.part;
  json["clock"] = latencies.clock;
  put_figures(json, latencies.histogram);
  json["percentile_precision"] = Histogram::kPrecision;
  json["histogram"] = Json::array();
  for (const Histogram::Bucket& bucket : latencies.histogram.doubling_buckets()) {
    Json& entry = json["histogram"].emplace_back();
    entry["from_ns"] = bucket.low;
    entry["below_ns"] = bucket.high;
    entry["count"] = bucket.count;
  }
  json["by"] = latencies.grouped_by;
  json["groups"] = Json::array();
  for (const auto& [subject, histogram] : latencies.groups) {
    Json& entry = json["groups"].emplace_back();
    entry["name"] = subject.name;
    if (subject.party) entry["party"] = *subject.party;
    put_figures(entry, histogram);
  }
  json["groups_left_out"] = latencies.groups_left_out;
  json["worst"] = Json::array();
  for (const analysis::LatencyCase& wait : latencies.worst) {
    Json& entry = json["worst"].emplace_back();
    entry["duration_ns"] = wait.span.length();
    put_span(entry, wait.span);
    if (wait.thread) entry["thread"] = *wait.thread;
    entry["detail"] = wait.detail;
  }
  put_losses(json, latencies.losses);
  json["warnings"] = latencies.warnings;
  return json;
}

}  // namespace patlab::report
