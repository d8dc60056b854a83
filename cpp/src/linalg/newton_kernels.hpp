#pragma once

#include "core/dispatch.hpp"

namespace corrfilt::linalg {

/// Vectors are the columns of a matrix, and kernels take this many side by side.
constexpr Index strip = row_padding;

/// A number for each vector of a strip.
using Lanes = double[strip];

struct Strip {
  double* data;
  Index row_step;
};

/// A symmetric tridiagonal matrix whose norm is near 1. `off` ends in a zero, and has no other.
struct Tridiagonal {
  const double* diagonal;
  const double* off;
  Index order;
};

struct Brackets {
  Lanes low;
  Lanes high;
  Lanes room;  ///< No other eigenvalue is as near as this to the bracket.
};

/// With r = (T - shift I) x.
struct Residuals {
  Lanes length;      ///< |r|
  Lanes correction;  ///< x'r, which takes the shift to the Rayleigh quotient.
  Lanes scale;       ///< The size of T where x lives: rounding leaves |r| near eps times this.
};

struct NewtonKernels {
  /// Narrows (low, high), which holds all eigenvalues, about `count` of them from number `first`,
  /// until each bracket is small beside its distance to the next eigenvalue, or is only rounding.
  void (*isolate)(const Tridiagonal& t, Index first, Index count, double low, double high,
                  Brackets& out);
  /// Fills the first `count` vectors with noise that depends on `seed` plus the lane alone, and the
  /// others with zeros.
  void (*scatter)(Index seed, Index rows, Index count, Strip x);
  /// One step of the iteration for the lanes where `active` is not 0: solves (shift I - T) y = x,
  /// and gives x = y / |y| and next = shift - x'y / |y|^2. `work` holds 3 * order * strip numbers.
  /// A lane that overflows stays as it is.
  void (*step)(const Tridiagonal& t, const Lanes& shifts, const Lanes& active, Strip x,
               double* work, Lanes& next);
  void (*measure)(const Tridiagonal& t, const Lanes& shifts, Strip x, Residuals& out);
};

CORRFILT_DECLARE_KERNELS(NewtonKernels);

}  // namespace corrfilt::linalg
