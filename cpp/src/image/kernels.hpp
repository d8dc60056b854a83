#pragma once

#include <cstdint>

#include "core/dispatch.hpp"

namespace corrfilt {

/// Rec. 601.
constexpr double luminance_weights[3] = {0.299, 0.587, 0.114};

/// Maps each pixel to (pixel - offset) * gain before it is rounded to the type that is read.
struct Levels {
  double offset = 0;
  double gain = 1;

  bool operator==(const Levels&) const = default;
};

/// Conversions of aligned rows. They read nothing past the last value that they need.
template <class T>
struct PixelKernels {
  /// Only those from float64 heed the levels.
  using Convert = void (*)(const void* pixels, Index count, const Levels& levels, T* out);

  static constexpr Index longest_step = 4;

  /// By the step from one pixel to the next, less 1.
  struct Layouts {
    Convert band[longest_step];
    Convert luminance[longest_step];  ///< Of three values in a row.
  };

  Layouts from_uint8;
  Layouts from_uint16;
  Layouts from_int16;
  Layouts from_float32;
  Layouts from_float64;
};

struct ResamplingKernels {
  /// out[x] = sum of weights[i] * rows[i][x], for exactly `count` values.
  void (*blend_rows)(const float* const* rows, const float* weights, Index taps, Index count,
                     float* out);
  /// out[x] = the sum of `factor` values from in[factor * x] on.
  void (*sum_groups)(const float* in, Index factor, Index count, float* out);
  /// Summed in float, so for values near 1.
  float (*dot)(const float* a, const float* b, Index count);
};

CORRFILT_DECLARE_KERNELS(PixelKernels<float>);
CORRFILT_DECLARE_KERNELS(PixelKernels<double>);
CORRFILT_DECLARE_KERNELS(ResamplingKernels);

}  // namespace corrfilt
