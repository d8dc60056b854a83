#pragma once

#include "core/dispatch.hpp"

namespace corrfilt {

/// Evenly spaced places on a straight line, with pixel centres at whole numbers.
struct Line {
  float x;
  float y;
  float step_x;
  float step_y;
};

struct WarpKernels {
  /// Interpolates exactly `count` values with Catmull and Rom's cubic. The image has at least 5
  /// rows and columns, and fewer than 2^31 pixels. Places keep 1 pixel inside its edge.
  void (*sample_line)(const float* pixels, Index rows, Index columns, Line line, Index count,
                      float* out);
};

CORRFILT_DECLARE_KERNELS(WarpKernels);

}  // namespace corrfilt
