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

/// Sees elements `first` to `first + count` of every vector just before they are multiplied.
using PrepareElements = std::function<void(Index first, Index count)>;

/// The dot products of `count` vectors that lie `stride` apart: element (i, j) for j <= i.
/// `prepare` may change the vectors while they are in cache; it runs on any thread, on even spans.
Image<double> gram_matrix(const double* vectors, Index count, Index length, Index stride,
                          const PrepareElements& prepare);

/// Solves systems with a positive semi-definite matrix, given as gram_matrix() gives it.
class SemidefiniteSolver {
 public:
  explicit SemidefiniteSolver(Image<double> matrix);

  [[nodiscard]] Index rank() const { return rank_; }

  /// A solution in which the unknowns that depend on others are 0. Their equations are ignored.
  [[nodiscard]] std::vector<double> solve(std::span<const double> right_side) const;

 private:
  Image<double> factor_;
  std::vector<double> scales_;
  std::vector<int> pivots_;
  int rank_ = 0;
};

}  // namespace corrfilt
