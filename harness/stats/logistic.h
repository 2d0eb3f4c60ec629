#pragma once

#include <cstdint>

#include "stats/kmeans.h"

namespace patlab::stats {

// Multinomial logistic regression with a ridge of 1. Returns a row of weights for each label, the intercept
// last.
Matrix fit_logistic(const Matrix& rows, const Labels& labels);
std::size_t predict_logistic(const Matrix& weights, Row row);

// The share of rows whose label it predicts when it has learnt from the other folds.
double cross_validate_logistic(const Matrix& rows, const Labels& labels, std::size_t folds,
                               std::uint64_t seed);

}  // namespace patlab::stats
