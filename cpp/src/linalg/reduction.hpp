#pragma once

#include "linalg/pairs.hpp"
#include "linalg/small_kernels.hpp"

namespace corrfilt::linalg {

/// a = Q T Q', with T tridiagonal.
class Reduction {
 public:
  /// `a` is symmetric, and its largest element is near 1.
  explicit Reduction(MatrixBuffer a);

  [[nodiscard]] std::span<double> diagonal() { return {bands_.data(), size()}; }
  /// As long as the diagonal, with a zero at the end.
  [[nodiscard]] std::span<double> off() { return {bands_.data() + size(), size()}; }

  /// x = Q'x and x = Q x, for the columns of a MatrixBuffer.
  void to_tridiagonal(Matrix x) { reflect(true, x); }
  void to_original(Matrix x) { reflect(false, x); }

 private:
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(rows_.rows); }
  [[nodiscard]] Reflections reflections() {
    return {rows_.data, rows_.row_step, bands_.data() + 2 * size(), rows_.rows};
  }
  void reflect(bool forward, Matrix x);
  void reflect_in_blocks(bool forward, Matrix x);

  MatrixBuffer rows_;
  Buffer<double> bands_;
};

}  // namespace corrfilt::linalg
