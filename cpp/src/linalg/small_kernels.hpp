#pragma once

#include "linalg/newton_kernels.hpp"

namespace corrfilt::linalg {

/// Up to this order a problem calls no BLAS or LAPACK, whose overhead would be most of its time.
constexpr Index largest_small_order = 160;

/// Householder reflections I - tau v v'. Row k of `rows` is the v of reflection k: it is 0 up to
/// column k and then 1. There are order - 1 of them.
struct Reflections {
  double* rows;
  Index row_step;
  double* tau;
  Index order;
};

/// Element (i, k) is data[i * row_step + k * column_step].
struct Factor {
  const double* data;
  Index rows;
  Index columns;
  Index row_step;
  Index column_step;
};

struct Survey {
  double magnitude;  ///< The largest |a(i, j)|.
  double asymmetry;  ///< The largest |a(i, j) - a(j, i)|: infinite if an element is not finite.
};

/// For small matrices and single strips, inside parallel loops. Rows are padded with zeros.
struct SmallKernels {
  /// Turns the symmetric matrix in `a.rows` into the reflections that make it tridiagonal.
  void (*tridiagonalize)(const Reflections& a, double* diagonal, double* off);
  /// Applies them all to a strip: from the last to the first, unless `forward`.
  void (*reflect)(const Reflections& reflections, bool forward, Strip x);
  /// out = a b, or out -= a b. `out` may be `a`.
  void (*combine)(const Factor& a, Strip b, bool subtract, Strip out);
  /// Of some rows up to the diagonal, and their mirror image. These need no padding.
  Survey (*survey)(const double* a, Index row_step, Index top, Index end);
};

CORRFILT_DECLARE_KERNELS(SmallKernels);

}  // namespace corrfilt::linalg
