#pragma once

#include "core/dispatch.hpp"

namespace corrfilt {

struct MaskKernels {
  /// out = the sum of rows[2 i] - rows[2 i + 1], for a `count` that is a multiple of row_padding.
  void (*sum_differences)(const double* const* rows, Index pairs, Index count, double* out);
  /// out = a * b
  void (*multiply)(const float* a, const float* b, Index count, float* out);
  /// values /= sqrt(variances), kept within -1 and 1, for any count. Returns whether a variance is
  /// below `least`.
  bool (*divide_by_roots)(const double* variances, double least, Index count, double* values);
};

CORRFILT_DECLARE_KERNELS(MaskKernels);

}  // namespace corrfilt
