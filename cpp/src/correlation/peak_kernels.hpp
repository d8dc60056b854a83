#pragma once

#include "core/dispatch.hpp"

namespace corrfilt {

struct Summary {
  double highest;
  double squares;
};

/// Every `count` is a multiple of row_padding, unless said otherwise.
template <class T>
struct PeakKernels {
  /// The largest of any number of values, and the sum of (value * scale)^2, both passing over NaN.
  Summary (*summarize)(const T* values, Index count, double scale);

  /// Lists the x where row[x] is at least `bar`, at most `slack` below any of its 8 neighbours, and
  /// more than `slack` above one. Elements -1 and `count` are read. Returns how many there are.
  Index (*local_maxima)(const T* above, const T* row, const T* below, Index count, T bar, T slack,
                        int* columns);
};

CORRFILT_DECLARE_KERNELS(PeakKernels<float>);
CORRFILT_DECLARE_KERNELS(PeakKernels<double>);

}  // namespace corrfilt
