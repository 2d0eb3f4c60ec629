#include <algorithm>
#include <cmath>

#include "analysis/lock_model.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/names.h"
#include "base/stored.h"

namespace patlab::analysis {
namespace {

constexpr int kFormat = 1;
constexpr std::size_t kAxes = 4;
constexpr std::size_t kComponents = 2;
constexpr std::size_t kAnyNumber = 0;

// Row after row.
Json flat(const stats::Matrix& matrix) {
  return std::vector(matrix.data(), matrix.data() + matrix.rows() * matrix.columns());
}

std::vector<double> numbers(const Json& json, const char* key, std::size_t columns, std::size_t rows = 1) {
  constexpr double kLargest = 1e30;
  const auto values = json.at(key).get<std::vector<double>>();
  if (values.size() % columns != 0 || (rows != kAnyNumber && values.size() != rows * columns))
    fail("{} has the wrong number of values", key);
  if (std::ranges::any_of(values, [](double value) { return std::abs(value) > kLargest; }))
    fail("{} has a value that is too large", key);
  return values;
}

stats::Matrix matrix(const Json& json, const char* key, std::size_t columns, std::size_t rows) {
  stats::Matrix result(columns);
  result.add(numbers(json, key, columns, rows));
  return result;
}

LockClass class_named(const std::string& name) { return enum_named<LockClass>(kLockClasses, name, "class"); }

stats::DecisionTree read_rules(const Json& rules) {
  stats::DecisionTree tree;
  for (const Json& rule : rules) {
    auto& added = tree.rules.emplace_back();
    added.label = static_cast<std::size_t>(class_named(rule.at("class")));
    for (const Json& test : rule.at("tests")) {
      const std::string feature = test.at("feature");
      const auto column =
          static_cast<std::size_t>(std::ranges::find(kLockFeatures, feature) - kLockFeatures.begin());
      if (column == kLockFeatures.size()) fail("{}", unknown_name("feature", feature, kLockFeatures));
      added.tests.push_back({column, test.at("threshold"), test.at("above")});
    }
  }
  return tree;
}

}  // namespace

Json rules_json(const stats::DecisionTree& tree, const std::vector<std::string>& features) {
  Json rules = Json::array();
  for (const auto& rule : tree.rules) {
    Json tests = Json::array();
    for (const auto& [column, threshold, above] : rule.tests)
      tests.push_back({{"feature", features[column]}, {"above", above}, {"threshold", threshold}});
    rules.push_back({{"class", kLockClasses[rule.label]}, {"tests", tests}});
  }
  return rules;
}

LockModel read_lock_model(const std::filesystem::path& file) {
  LockModel model;
  read_stored(file.empty() ? resource_dir() / "models" / "locks.json" : file, kFormat, [&](const Json& json) {
    model = {.points = matrix(json, "points", kLockFeatures.size(), kAnyNumber),
             .projection = {{numbers(json, "means", kAxes), numbers(json, "deviations", kAxes)},
                            {matrix(json, "components", kAxes, kComponents),
                             numbers(json, "explained", kComponents)}},
             .centroids = matrix(json, "centroids", kComponents, kClusters),
             .tree = read_rules(json.at("rules"))};
    for (const Json& name : json.at("clusters")) model.names.push_back(class_named(name));
    if (model.names.size() != kClusters) fail("clusters has the wrong number of values");
  });
  return model;
}

void write_lock_model(const std::filesystem::path& file, const LockModel& model) {
  Json names = Json::array();
  for (const LockClass kind : model.names) names.push_back(name_of(kind));
  write_file(file, json_line({{"format", kFormat},
                              {"rules", rules_json(model.tree, kLockFeatures)},
                              {"clusters", names},
                              {"centroids", flat(model.centroids)},
                              {"means", model.projection.scaling.means},
                              {"deviations", model.projection.scaling.deviations},
                              {"components", flat(model.projection.pca.components)},
                              {"explained", model.projection.pca.explained},
                              {"points", flat(model.points)}}));
}

}  // namespace patlab::analysis
