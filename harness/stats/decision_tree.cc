#include "stats/decision_tree.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

namespace patlab::stats {
namespace {

using Members = std::vector<std::size_t>;
using Counts = std::vector<double>;  // By label.

// The size, less the size times Gini's impurity.
double purity(const Counts& counts, std::size_t size) {
  return std::inner_product(counts.begin(), counts.end(), counts.begin(), 0.0) / static_cast<double>(size);
}

class Grower {
 public:
  struct Branch {
    std::vector<DecisionTree::Rule> rules;
    double cost = 0;  // Its mistakes, and the price of its leaves.
  };

  Grower(const Matrix& rows, const Labels& labels)
      : rows_(rows),
        labels_(labels),
        kinds_(std::ranges::max(labels) + 1),
        leaf_price_(static_cast<double>(labels.size()) / 200) {}

  // `sorted` has the same members for each column, in that column's order.
  Branch grow(const std::vector<Members>& sorted, int depth) const {
    Counts counts(kinds_);
    for (const std::size_t member : sorted[0]) ++counts[labels_[member]];
    const auto commonest = std::ranges::max_element(counts);
    Branch best{{{{}, static_cast<std::size_t>(commonest - counts.begin())}},
                static_cast<double>(sorted[0].size()) - *commonest + leaf_price_};
    for (std::size_t column = 0; column < sorted.size() && depth > 0; ++column) {
      const std::optional<double> threshold = best_threshold(sorted[column], column, counts);
      if (!threshold) continue;
      Branch split;
      for (const bool above : {false, true}) add_side(split, sorted, {column, *threshold, above}, depth - 1);
      if (split.cost < best.cost) best = std::move(split);
    }
    return best;
  }

 private:
  void add_side(Branch& split, const std::vector<Members>& sorted, const DecisionTree::Test& test,
                int depth) const {
    std::vector<Members> side(sorted.begin(), depth > 0 ? sorted.end() : sorted.begin() + 1);
    for (Members& members : side)
      std::erase_if(members, [&](std::size_t member) { return !test.passes(rows_[member]); });
    Branch branch = grow(side, depth);
    split.cost += branch.cost;
    for (DecisionTree::Rule& rule : branch.rules) {
      rule.tests.insert(rule.tests.begin(), test);
      split.rules.push_back(std::move(rule));
    }
  }

  std::optional<double> best_threshold(const Members& members, std::size_t column,
                                       const Counts& counts) const {
    std::optional<double> best;
    double best_purity = 0;
    Counts below(kinds_), above = counts;
    for (std::size_t size = 1; size < members.size(); ++size) {
      ++below[labels_[members[size - 1]]];
      --above[labels_[members[size - 1]]];
      const double next = rows_[members[size]][column];
      const double between = std::midpoint(rows_[members[size - 1]][column], next);
      const double sum = purity(below, size) + purity(above, members.size() - size);
      if (between == next || sum <= best_purity) continue;
      best_purity = sum;
      best = between;
    }
    return best;
  }

  const Matrix& rows_;
  const Labels& labels_;
  std::size_t kinds_;
  double leaf_price_;
};

}  // namespace

const DecisionTree::Rule* DecisionTree::rule_for(Row row) const {
  for (const Rule& rule : rules) {
    if (std::ranges::all_of(rule.tests, [&](const Test& test) { return test.passes(row); })) return &rule;
  }
  return nullptr;
}

DecisionTree grow_tree(const Matrix& rows, const Labels& labels, int depth) {
  std::vector<Members> sorted(rows.columns(), Members(labels.size()));
  for (std::size_t column = 0; column < sorted.size(); ++column) {
    std::iota(sorted[column].begin(), sorted[column].end(), 0);
    std::ranges::sort(sorted[column], {}, [&](std::size_t member) { return rows[member][column]; });
  }
  return {Grower(rows, labels).grow(sorted, depth).rules};
}

}  // namespace patlab::stats
