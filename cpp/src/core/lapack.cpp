#include "core/lapack.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"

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

Image<double> gram_matrix(ConstMatrix rows, const PrepareElements& prepare) {
  const Index count = rows.rows;
  const Index length = rows.columns;
  const Index parts = std::clamp<Index>(length / (2 * count + 64) / 2 * 2, 2, most_gram_parts);
  const auto longest_span =
      static_cast<Index>(longest_call_nanoseconds / (0.02 * static_cast<double>(count * count)));
  const Index span = count > largest_serial_order ? round_up(longest_span + 1, 64) : gram_span;
  return sum_over_spans(count, length, span, parts, [&](Index first, Index size, Matrix total) {
    if (prepare) prepare(first, size);
    blas::gram(rows.some_columns(first, size), total, 1);
  });
}

SemidefiniteSolver::SemidefiniteSolver(Image<double> matrix)
    : factor_(std::move(matrix)), scales_(factor_.rows()), order_(factor_.rows()) {
  // With a unit diagonal, a short vector is not mistaken for a dependent one.
  const Index n = factor_.rows();
  for (Index i = 0; i < n; ++i) scales_[i] = factor_(i, i) > 0 ? 1 / std::sqrt(factor_(i, i)) : 0;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) factor_(i, j) *= scales_[i] * scales_[j];
  }
  mirror_upper(matrix_of(factor_).transposed());
  const double tolerance = static_cast<double>(n + 100) * std::numeric_limits<double>::epsilon();
  const BlasLimit threads = BlasLimit::for_order(n);
  rank_ = blas::pivoted_cholesky(matrix_of(factor_), tolerance, order_.data());
}

MatrixBuffer SemidefiniteSolver::whitened(ConstMatrix rows) const {
  MatrixBuffer columns(rank_, rows.rows);
  const auto square = static_cast<double>(rank_ * rank_);
  const Index longest = std::lround(longest_call_nanoseconds / (0.03 * square + 1));
  const Partition parts({0, 0, 1, rank_ > 0 ? rows.rows : 0},
                        {1, round_up(std::min(longest + 1, ceil_div(rows.rows, 2)), 8)});
  parallel_blas(parts.size(), 0.03 * square * static_cast<double>(rows.rows), [&](Index index) {
    const Rect part = parts[index];
    for (Index i = 0; i < rank_; ++i) {
      for (Index j = part.left; j < part.right(); ++j)
        columns(i, j) = rows(j, order_[i]) * scales_[order_[i]];
    }
    blas::solve_upper(factor(), true, columns.some_columns(part.left, part.columns));
  });
  return columns;
}

std::vector<double> SemidefiniteSolver::solve(std::span<const double> right_side) const {
  std::vector<double> solution(scales_.size());
  if (rank_ == 0) return solution;
  std::vector<double> pivoted(rank_);
  for (Index i = 0; i < rank_; ++i) pivoted[i] = right_side[order_[i]] * scales_[order_[i]];
  const BlasLimit threads(1);
  for (const bool transposed : {true, false})
    blas::solve_upper(factor(), transposed, pivoted.data());
  for (Index i = 0; i < rank_; ++i) solution[order_[i]] = pivoted[i] * scales_[order_[i]];
  return solution;
}

}  // namespace corrfilt
