#pragma once

#include "linalg/newton_kernels.hpp"

namespace corrfilt::linalg {

constexpr Index largest_tiny_order = 16;

/// A strip of matrices, each in a lane of its own, and then their pairs in no order.
struct alignas(64) TinyProblems {
  Lanes elements[largest_tiny_order * largest_tiny_order];  ///< Row after row, without gaps.
  Lanes vectors[largest_tiny_order * largest_tiny_order];   ///< One after another, and upright.
  Lanes values[largest_tiny_order];
  Lanes residuals[largest_tiny_order];
  Lanes steps[largest_tiny_order];
  Lanes ranks[largest_tiny_order];  ///< The places of the values, were they to ascend.
  /// As a share of the largest element. It is not finite if the matrix is not, or was not solved.
  Lanes asymmetry;
};

struct TinyKernels {
  /// Spends `elements`. No lane has any effect on another.
  void (*solve)(Index order, TinyProblems& problems);
};

CORRFILT_DECLARE_KERNELS(TinyKernels);

}  // namespace corrfilt::linalg
