#pragma once

#include <cstdint>

#include "core/dispatch.hpp"

namespace corrfilt {

/// Rec. 601.
constexpr double luminance_weights[3] = {0.299, 0.587, 0.114};

/// Conversions of packed, aligned rows. They touch exactly `count` pixels.
template <class T>
struct PixelKernels {
  using Convert = void (*)(const void* pixels, Index count, T* out);

  struct Layouts {
    Convert grey;
    Convert rgb;
    Convert rgba;
  };

  Layouts from_uint8;
  Layouts from_uint16;
  Layouts from_int16;
  Layouts from_float32;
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
