#pragma once

#include "core/dispatch.hpp"

namespace corrfilt {

struct MaskKernels {
  /// out = the sum of rows[2 i] - rows[2 i + 1], for a `count` that is a multiple of row_padding.
  void (*sum_differences)(const double* const* rows, Index pairs, Index count, double* out);
  /// out = a * b
  void (*multiply)(const float* a, const float* b, Index count, float* out);
};

CORRFILT_DECLARE_KERNELS(MaskKernels);

}  // namespace corrfilt
