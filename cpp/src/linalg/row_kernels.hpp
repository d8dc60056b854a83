#pragma once

#include "core/dispatch.hpp"

namespace corrfilt::linalg {

struct Moments {
  double sum;
  double square;
};

struct Extent {
  double lowest;
  double highest;
};

/// Takes a value to (value - from) * gain + to.
struct Rescaling {
  double from;
  double gain;
  double to;
};

/// For rows of any length.
struct RowKernels {
  /// Of the values less `origin`.
  Moments (*moments)(const double* values, double origin, Index count);
  /// Of the values and zero.
  Extent (*extent)(const double* values, Index count);
  /// out = the rescaled values less `origin`. Returns its squared length. It may be `values`.
  double (*centre)(const double* values, const Rescaling& rescaling, const double* origin,
                   Index count, double* out);
};

CORRFILT_DECLARE_KERNELS(RowKernels);

}  // namespace corrfilt::linalg
