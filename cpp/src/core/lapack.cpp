#include "core/lapack.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/lapack_routines.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"

// Fortran sees each of our matrices transposed, so our lower triangle is its upper one.

namespace corrfilt {
namespace {

constexpr Index most_gram_parts = 8;
constexpr Index gram_span = 256;

}  // namespace

Image<double> sum_over_spans(Index order, Index length, Index span, Index most_parts,
                             const AddSpan& add) {
  const BlasLimit threads = BlasLimit::for_order(order);
  // Large sums take too much memory to keep more of them than can grow at once.
  const Index parts = std::min({most_parts, ceil_div(length, 64),
                                order > largest_serial_order ? blas_workers() : most_parts});
  const Index part_length = round_up(ceil_div(length, parts), 8);
  std::vector<Image<double>> sums(parts);
  parallel_blas(parts,
                (0.02 * static_cast<double>(order) + 1) * static_cast<double>(order * length),
                [&](Index part) {
                  sums[part] = Image<double>({order, order}, 1, 0.0);
                  const Index end = std::min(length, (part + 1) * part_length);
                  for (Index first = part * part_length; first < end; first += span) {
                    add(first, std::min(span, end - first), matrix_of(sums[part]));
                    poll_interrupt();
                  }
                });
  for (Index part = 1; part < parts; ++part) add_scaled(sums[0], sums[part], 1);
  return std::move(sums[0]);
}

Image<double> gram_matrix(const double* vectors, Index count, Index length, Index stride,
                          const PrepareElements& prepare) {
  const Index parts = std::clamp<Index>(length / (2 * count + 64) / 2 * 2, 2, most_gram_parts);
  const ConstMatrix all{vectors, count, length, stride};
  const auto longest_span =
      static_cast<Index>(longest_call_nanoseconds / (0.02 * static_cast<double>(count * count)));
  const Index span = count > largest_serial_order ? round_up(longest_span + 1, 64) : gram_span;
  return sum_over_spans(count, length, span, parts, [&](Index first, Index size, Matrix total) {
    prepare(first, size);
    blas::gram(all.some_columns(first, size), total, 1);
  });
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
  const BlasLimit threads = BlasLimit::for_order(n);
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
  const BlasLimit threads = BlasLimit::for_order(n);
  lapack_routines().dpotrs("U", &rank_, &one, factor_.row(0), &n, pivoted.data(), &rank_, &info);
  for (int i = 0; i < rank_; ++i) solution[pivots_[i] - 1] = pivoted[i] * scales_[pivots_[i] - 1];
  return solution;
}

}  // namespace corrfilt
