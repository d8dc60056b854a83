#include "core/lapack.hpp"

#include <cmath>
#include <limits>
#include <utility>

namespace corrfilt {

// Fortran sees each of our matrices transposed, so our lower triangle is its upper one.

Image<double> gram_matrix(const double* vectors, Index count, Index length, Index stride) {
  Image<double> gram({count, count}, 1, 0.0);
  const auto n = static_cast<int>(count);
  const auto k = static_cast<int>(length);
  const auto leading = static_cast<int>(stride);
  const double one = 1;
  const double zero = 0;
  lapack_routines().dsyrk("U", "T", &n, &k, &one, vectors, &leading, &zero, gram.row(0), &n);
  return gram;
}

SemidefiniteSolver::SemidefiniteSolver(Image<double> matrix)
    : factor_(std::move(matrix)), scales_(factor_.rows()), pivots_(factor_.rows()) {
  // With a unit diagonal, a short vector is not mistaken for a dependent one.
  const auto n = static_cast<int>(factor_.rows());
  for (int i = 0; i < n; ++i) scales_[i] = factor_(i, i) > 0 ? 1 / std::sqrt(factor_(i, i)) : 0;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) factor_(i, j) *= scales_[i] * scales_[j];
  }
  const double tolerance = (n + 100) * std::numeric_limits<double>::epsilon();
  std::vector<double> work(2 * scales_.size());
  int info = 0;
  lapack_routines().dpstrf("U", &n, factor_.row(0), &n, pivots_.data(), &rank_, &tolerance,
                           work.data(), &info);
}

std::vector<double> SemidefiniteSolver::solve(std::span<const double> right_side) const {
  std::vector<double> solution(scales_.size());
  if (rank_ == 0) return solution;
  std::vector<double> pivoted(rank_);
  for (int i = 0; i < rank_; ++i) {
    pivoted[i] = right_side[pivots_[i] - 1] * scales_[pivots_[i] - 1];
  }
  const auto n = static_cast<int>(factor_.rows());
  const int one = 1;
  int info = 0;
  lapack_routines().dpotrs("U", &rank_, &one, factor_.row(0), &n, pivoted.data(), &rank_, &info);
  for (int i = 0; i < rank_; ++i) solution[pivots_[i] - 1] = pivoted[i] * scales_[pivots_[i] - 1];
  return solution;
}

}  // namespace corrfilt
