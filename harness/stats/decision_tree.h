#pragma once

#include <vector>

#include "stats/kmeans.h"

namespace patlab::stats {

// A tree, as the path to each of its leaves.
struct DecisionTree {
  struct Test {
    std::size_t column = 0;
    double threshold = 0;
    bool above = false;

    bool passes(Row row) const { return (row[column] > threshold) == above; }
  };
  struct Rule {
    std::vector<Test> tests;
    std::size_t label = 0;
  };
  std::vector<Rule> rules;

  // Null only for rules that were not grown as a tree.
  const Rule* rule_for(Row row) const;
};

// Each column is split where Gini's impurity is least, and the column that leads to the fewest mistakes is
// taken. A further leaf has to put one row in 200 right.
DecisionTree grow_tree(const Matrix& rows, const Labels& labels, int depth);

}  // namespace patlab::stats
