#pragma once

#include <functional>

#include "linalg/reduction.hpp"

namespace corrfilt::linalg {

/// The paper's iteration, which goes wherever its start leads. It is the same in any orthonormal
/// basis, so it runs where the matrix is tridiagonal.
class FreeIteration {
 public:
  /// The largest element of `a` is near 1. It is the matrix that `options` speak of, times `scale`.
  FreeIteration(MatrixBuffer a, const NewtonOptions& options, double scale);

  /// Sees the first pair at the start and after each step.
  using Observer = std::function<void(const Pair&)>;

  /// From unit vectors in the tridiagonal basis, and their shifts. Those that fail keep a residual
  /// above the tolerance.
  void run(Pairs& pairs, const Observer& observer = {}) const;

  [[nodiscard]] const Tridiagonal& tridiagonal() const { return t_; }
  [[nodiscard]] double tolerance() const { return tolerance_; }

  Reduction reduction;

 private:
  void run_strip(Matrix vectors, Pair* pairs, const Observer& observer) const;
  [[nodiscard]] double escape(ConstMatrix x, const Pair& pair) const;

  Tridiagonal t_;
  NewtonOptions options_;
  double tolerance_ = 0;
};

}  // namespace corrfilt::linalg
