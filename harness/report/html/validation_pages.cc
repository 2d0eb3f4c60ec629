#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "report/html/charts.h"
#include "report/html/pictures.h"
#include "report/html/result_pages.h"
#include "report/validation.h"

namespace patlab::report {
namespace {

using Rows = std::vector<std::vector<Json>>;

Json rate_bar(const std::optional<judge::Rate>& rate) {
  if (!rate) return {};
  return {{"value", shortened(rate->value)},
          {"tone", rate->value < 1 ? "orange" : "sky"},
          {"name", rate_text(rate)},
          {"range", {shortened(rate->low), shortened(rate->high)}}};
}

Json scores_picture(const judge::Validation& validation) {
  Json picture = blank_picture("scores", "Precision and recall on the corpus",
                               fmt::format("{} on {} runs. Lines are 95% confidence intervals.",
                                           validation.detector, validation.runs.size()));
  picture["sides"] = {{{"label", "Precision"}}, {{"label", "Recall"}}};
  Json chart{{"kind", "bars"},
             {"label", "Share"},
             {"names", validation.patterns},
             {"panels", {{{"bars", Json::array()}}, {{"bars", Json::array()}}}},
             {"legend", {state_json("all right", "sky"), state_json("some wrong", "orange")}}};
  for (const std::string& pattern : validation.patterns) {
    const judge::Tally tally = judge::tally(validation, pattern);
    chart["panels"][0]["bars"].push_back(rate_bar(tally.precision));
    chart["panels"][1]["bars"].push_back(rate_bar(tally.recall));
  }
  picture["charts"].push_back(std::move(chart));
  return picture;
}

Page run_scores_page(const judge::RunScore& run) {
  Page page(run.name, fmt::format("{}: {}", run.name, name_of(run.judgement.verdict)));
  page.paragraph(run.judgement.reason);
  Rows rows;
  const Json scores = Json(run)["scores"];
  for (const judge::Score& score : run.scores) {
    const auto right = [](const std::optional<bool>& is) { return is ? (*is ? "right" : "wrong") : ""; };
    rows.push_back(
        {score.detector,
         cell(scores[score.detector]["answer"].get<std::string>(), "", score.fault.empty() ? "" : "FAIL"),
         right(score.culprit), right(score.place), score.margin ? format_number(*score.margin) : "",
         score.fault});
  }
  page.table({"Detector", "Answer", "Culprit", "Place", "Margin", "Fault"}, rows);
  return page;
}

}  // namespace

Document validation_document(const Json& json) {
  auto validation = json.get<judge::Validation>();
  Page page("report", "Validation of " + validation.detector);
  page.picture(scores_picture(validation));
  page.preformatted(validation_text(validation, false));
  std::ranges::stable_partition(validation.runs, [](const judge::RunScore& run) {
    return run.judgement.verdict != judge::Verdict::kPass;
  });
  Rows rows;
  Document document{page};
  for (const judge::RunScore& run : validation.runs) {
    const std::string_view verdict = name_of(run.judgement.verdict);
    rows.push_back({cell(run.name, run.name), cell(verdict, "", verdict), run.judgement.reason});
    document.push_back(run_scores_page(run));
  }
  document.front().heading("Runs");
  document.front().table({"Run", "Verdict", "Reason"}, rows);
  return document;
}

Document threshold_sweep_document(const Json& sweep) {
  const std::string pattern = sweep.at("pattern"), threshold = sweep.at("threshold");
  std::vector<Json> points = sweep.at("points");
  if (points.empty()) fail("the sweep has no points");
  std::ranges::sort(points, {}, [](const Json& point) { return point.at("value").get<double>(); });
  Json series = Json::array();
  for (const auto& [rate, tone, marker] :
       {std::array{"precision", "blue", "squares"}, {"recall", "red", "discs"}}) {
    Json values = Json::array();
    for (const Json& point : points) {
      if (point.contains(rate))
        values.insert(values.end(), {point["value"], shortened(point[rate].at("value"))});
    }
    series.push_back(series_json("", tone, "line", values));
    series.push_back(series_json(rate, tone, marker, values));
  }
  Json picture = blank_picture("sweep-" + pattern, pattern + ": precision and recall against a threshold",
                               "On the corpus.");
  picture["x"] = value_axis(threshold, points.front()["value"], points.back()["value"]);
  const double in_use = sweep.at("default");
  picture["sides"].push_back(
      {{"marks", Json::array({{{"begin", in_use}, {"end", in_use}, {"label", "in use"}}})}});
  picture["charts"].push_back(plot_json("Share of runs", series));

  Rows rows;
  rows.reserve(points.size());
  for (const Json& point : points)
    rows.push_back({format_number(point["value"]), point.at("hits"), point.at("misses"),
                    point.at("false_alarms"), point.at("quiet")});
  Page page("report", fmt::format("Sweep of {}.{}", pattern, threshold));
  page.picture(std::move(picture));
  page.table({threshold, "Hits", "Misses", "False alarms", "Quiet"}, rows);
  return {page};
}

}  // namespace patlab::report
