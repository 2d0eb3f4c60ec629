#include "stats/pca.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/time.h"

namespace patlab::stats {
namespace {

auto eigen_view(const Matrix& matrix) {
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<const RowMajor>(matrix.data(), static_cast<Eigen::Index>(matrix.rows()),
                                    static_cast<Eigen::Index>(matrix.columns()));
}

Eigen::MatrixXd covariance(const Matrix& centred) {
  const auto data = eigen_view(centred);
  return data.transpose().lazyProduct(data) / static_cast<double>(centred.rows());
}

}  // namespace

Scaling fit_scaling(const Matrix& data) {
  Scaling scaling;
  const auto all = eigen_view(data);
  for (Eigen::Index i = 0; i < all.cols(); ++i) {
    const auto column = all.col(i);
    const double mean = column.mean();
    // Rounding would give a constant column a tiny deviation, and scaling would blow that up.
    const bool constant = column.minCoeff() == column.maxCoeff();
    scaling.means.push_back(mean);
    scaling.deviations.push_back(constant ? 0 : std::sqrt((column.array() - mean).square().mean()));
  }
  return scaling;
}

Matrix Scaling::apply(const Matrix& data) const {
  Matrix scaled = data;
  for (std::size_t row = 0, rows = data.rows(); row < rows; ++row) {
    for (std::size_t i = 0; i < means.size(); ++i)
      scaled[row][i] = ratio(data[row][i] - means[i], deviations[i]);
  }
  return scaled;
}

Matrix correlations(const Matrix& data) {
  const Eigen::MatrixXd all = covariance(fit_scaling(data).apply(data));
  Matrix result(data.columns());
  result.add({all.data(), static_cast<std::size_t>(all.size())});
  return result;
}

Pca fit_pca(const Matrix& centred, std::size_t count) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(covariance(centred));
  const Eigen::VectorXd& variances = solver.eigenvalues();  // The smallest first.
  Pca pca{Matrix(centred.columns())};
  for (Eigen::Index i = variances.size() - 1; pca.explained.size() < count; --i) {
    Eigen::VectorXd weights = solver.eigenvectors().col(i);
    if (-weights.minCoeff() > weights.maxCoeff()) weights = -weights;
    pca.components.add({weights.data(), centred.columns()});
    pca.explained.push_back(ratio(std::max(variances[i], 0.0), variances.sum()));
  }
  return pca;
}

Matrix Pca::project(const Matrix& centred) const {
  Matrix places(components.rows(), centred.rows());
  for (std::size_t row = 0, rows = centred.rows(); row < rows; ++row) {
    for (std::size_t i = 0; i < places.columns(); ++i)
      places[row][i] =
          std::inner_product(centred[row].begin(), centred[row].end(), components[i].begin(), 0.0);
  }
  return places;
}

}  // namespace patlab::stats
