#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "report/locks.h"

namespace patlab::report {
namespace {

using analysis::ClusterStudy;
using analysis::kLockClasses;
using Tally = judge::LockScore::Tally;

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::int64_t size_of(const LockFit& fit, std::size_t cluster) {
  return std::ranges::count(fit.clustering.clusters.labels, cluster);
}

// A table with one row for each of the fit's columns.
std::string by_column(const LockFit& fit, std::vector<std::string> headings, const auto& cell) {
  const std::size_t count = headings.size();
  for (std::string& heading : headings) heading.insert(0, ">");
  headings.insert(headings.begin(), "");
  Table table(headings);
  for (std::size_t column = 0; column < fit.clustering.names.size(); ++column) {
    std::vector<std::string> cells{fmt::format("{} {}", column + 1, fit.clustering.names[column])};
    for (std::size_t i = 0; i < count; ++i) cells.push_back(cell(column, i));
    table.add(cells);
  }
  return table.text();
}

std::string rules_text(const LockFit& fit) {
  std::string text = "Thresholds:\n";
  for (const auto& rule : fit.tree.rules) {
    const auto describe_test = [&](std::string* out, const stats::DecisionTree::Test& test) {
      *out += fmt::format("{} {} {}", fit.features[test.column],
                          test.above ? ">" : "<=", format_number(test.threshold));
    };
    text += fmt::format("  {:<14}  {}\n", kLockClasses[rule.label],
                        rule.tests.empty() ? "always" : absl::StrJoin(rule.tests, " and ", describe_test));
  }
  return text;
}

std::string study_text(const LockFit& fit, const ClusterStudy& study) {
  std::vector<std::string> numbers(fit.clustering.names.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::to_string(i + 1);
  std::string text = "\nCorrelations:\n" + by_column(fit, numbers, [&](std::size_t a, std::size_t b) {
                       return fmt::format("{:.2f}", fit.clustering.correlations[a][b]);
                     });
  Table table({">K", ">INERTIA", ">SILHOUETTE", ">GAP", ">ERROR"});
  for (const auto& trial : study.counts.trials) {
    table.add({std::to_string(trial.k), format_number(trial.inertia),
               trial.k == 1 ? "-" : fmt::format("{:.3f}", trial.silhouette), fmt::format("{:.3f}", trial.gap),
               fmt::format("{:.3f}", trial.gap_error)});
  }
  return text + "\n" + table.text() +
         fmt::format(
             "\nThe elbow gives k = {}, the silhouette {} and the gap statistic {}.\n"
             "The Hopkins statistic is {:.2f}; 0.5 would mean no clusters.\n"
             "DBSCAN with radius {} finds {} clusters, and calls {} of {} points noise.\n"
             "Logistic regression predicts the clusters' own labels, in 4 and in 10 folds:\n"
             "  {} and {} with PCA, {} and {} without.\n",
             study.counts.by_elbow, study.counts.by_silhouette, study.counts.by_gap, study.hopkins,
             ClusterStudy::kDbscanRadius, study.dbscan_clusters, study.dbscan_noise, study.points,
             percent(study.agreement_with_pca[0]), percent(study.agreement_with_pca[1]),
             percent(study.agreement_without_pca[0]), percent(study.agreement_without_pca[1]));
}

Json study_json(const ClusterStudy& study) {
  Json trials = Json::array();
  for (const auto& [k, inertia, silhouette, gap, error] : study.counts.trials) {
    trials.push_back(
        {{"k", k}, {"inertia", inertia}, {"silhouette", silhouette}, {"gap", gap}, {"gap_error", error}});
  }
  const auto folds = [](const std::array<double, 2>& shares) {
    return Json{{"4_folds", shares[0]}, {"10_folds", shares[1]}};
  };
  return {{"points", study.points},
          {"trials", trials},
          {"k_by_elbow", study.counts.by_elbow},
          {"k_by_silhouette", study.counts.by_silhouette},
          {"k_by_gap", study.counts.by_gap},
          {"hopkins", study.hopkins},
          {"dbscan", {{"clusters", study.dbscan_clusters}, {"noise", study.dbscan_noise}}},
          {"agreement_with_pca", folds(study.agreement_with_pca)},
          {"agreement_without_pca", folds(study.agreement_without_pca)}};
}

Json rows_json(const stats::Matrix& matrix) {
  Json rows = Json::array();
  for (std::size_t i = 0; i < matrix.rows(); ++i)
    rows.push_back(std::vector(matrix[i].begin(), matrix[i].end()));
  return rows;
}

Json tally_json(const Tally& tally) {
  const auto share = [&](std::int64_t right) {
    return tally.points > 0 ? Json(ratio(right, tally.points)) : Json();
  };
  return {{"points", tally.points},
          {"accuracy", share(tally.right)},
          {"accuracy_of_clusters", share(tally.right_by_cluster)}};
}

}  // namespace

std::string fit_text(const LockFit& fit) {
  const analysis::Clustering& clustering = fit.clustering;
  const std::vector<double>& explained = clustering.projection.pca.explained;
  std::string text = fmt::format("A fit of {} points. Two components hold {} and {} of the variance.\n",
                                 clustering.places.rows(), percent(explained[0]), percent(explained[1]));
  if (!clustering.dropped.empty())
    text += wrapped("Left out: ", absl::StrJoin(clustering.dropped, "; ") + ".");
  std::vector<std::string> headings(fit.names.size());
  for (std::size_t i = 0; i < headings.size(); ++i)
    headings[i] = fmt::format("{} ({})", name_of(fit.names[i]), size_of(fit, i));
  text += "\nCentroids:\n" + by_column(fit, headings, [&](std::size_t column, std::size_t cluster) {
            return format_number(clustering.means[cluster][column]);
          });
  return text + "\n" + rules_text(fit) + (fit.study ? study_text(fit, *fit.study) : "");
}

Json fit_json(const LockFit& fit) {
  const analysis::Clustering& clustering = fit.clustering;
  const Json means = rows_json(clustering.means), centroids = rows_json(clustering.clusters.centroids);
  Json clusters = Json::array();
  for (std::size_t i = 0; i < fit.names.size(); ++i) {
    clusters.push_back({{"class", name_of(fit.names[i])},
                        {"points", size_of(fit, i)},
                        {"means", means[i]},
                        {"components", centroids[i]}});
  }
  Json json = {{"points", clustering.places.rows()},
               {"columns", clustering.names},
               {"dropped", clustering.dropped},
               {"correlations", rows_json(clustering.correlations)},
               {"components", rows_json(clustering.projection.pca.components)},
               {"explained", clustering.projection.pca.explained},
               {"inertia", clustering.clusters.inertia},
               {"clusters", clusters},
               {"rules", analysis::rules_json(fit.tree, fit.features)}};
  if (fit.study) json["study"] = study_json(*fit.study);
  return json;
}

std::string lock_score_text(const judge::LockScore& score) {
  Table accuracy({"", ">POINTS", ">ACCURACY", ">BY CLUSTERS ALONE"});
  const auto add = [&](const char* name, const Tally& tally) {
    const auto share = [&](std::int64_t right) {
      return tally.points > 0 ? percent(ratio(right, tally.points)) : "-";
    };
    accuracy.add({name, std::to_string(tally.points), share(tally.right), share(tally.right_by_cluster)});
  };
  add("all", score.all);
  add("near a boundary", score.near_boundaries);
  add("elsewhere", score.elsewhere);
  Table confusion({"TRUE CLASS", ">low", ">long-hold", ">high-frequency", ">unknown"});
  for (std::size_t truth = 0; truth < score.confusion.size(); ++truth) {
    std::vector<std::string> cells{kLockClasses[truth]};
    for (const std::int64_t count : score.confusion[truth]) cells.push_back(std::to_string(count));
    confusion.add(cells);
  }
  return accuracy.text() + "\n" + confusion.text();
}

Json lock_score_json(const judge::LockScore& score) {
  Json json = tally_json(score.all);
  json["near_boundaries"] = tally_json(score.near_boundaries);
  json["elsewhere"] = tally_json(score.elsewhere);
  for (std::size_t truth = 0; truth < score.confusion.size(); ++truth) {
    for (std::size_t given = 0; given < kLockClasses.size(); ++given)
      json["confusion"][kLockClasses[truth]][kLockClasses[given]] = score.confusion[truth][given];
  }
  return json;
}

}  // namespace patlab::report
