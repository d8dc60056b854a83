#pragma once

#include <corrfilt/image.hpp>
#include <functional>
#include <span>
#include <vector>

#include "core/matrix.hpp"

// BLAS and LAPACK have threads of their own: call nothing here from inside parallel_for.

namespace corrfilt {

using AddSpan = std::function<void(Index first, Index count, Matrix total)>;

/// The sum of what `add`, which may call BLAS, adds to a square matrix for each span of a length.
/// Up to `most_parts` sums grow at once; their number decides the rounding.
Image<double> sum_over_spans(Index order, Index length, Index span, Index most_parts,
                             const AddSpan& add);

/// Sees elements `first` to `first + count` of every row just before they are multiplied.
using PrepareElements = std::function<void(Index first, Index count)>;

/// The dot products of the rows: element (i, j) for j <= i.
/// `prepare` may change the rows while they are in cache; it runs on any thread, on even spans.
Image<double> gram_matrix(ConstMatrix rows, const PrepareElements& prepare = {});

/// Solves systems with a positive semi-definite matrix, given as gram_matrix() gives it.
class SemidefiniteSolver {
 public:
  explicit SemidefiniteSolver(Image<double> matrix);

  [[nodiscard]] Index rank() const { return rank_; }

  /// A solution in which the unknowns that depend on others are 0. Their equations are ignored.
  [[nodiscard]] std::vector<double> solve(std::span<const double> right_side) const;
  /// For each row x, a column y with y'y = x' solve(x).
  [[nodiscard]] MatrixBuffer whitened(ConstMatrix rows) const;

 private:
  [[nodiscard]] ConstMatrix factor() const { return matrix_of(factor_).part({0, 0, rank_, rank_}); }

  Image<double> factor_;
  std::vector<double> scales_;
  std::vector<Index> order_;
  Index rank_ = 0;
};

}  // namespace corrfilt
