#pragma once

#include "core/dispatch.hpp"

namespace corrfilt {

/// Loops over whole planes in float. Complex numbers are pairs. A count is of pairs, and a multiple
/// of 8 unless said otherwise.
struct PlaneKernels {
  static constexpr Index channel_run = 8;

  /// For so many images, end to end: out[i] = the sum over channels of image[i] * conj(filter[i]).
  /// The channels take turns, `channel_run` pairs at a time. The results lie `out_step` floats
  /// apart.
  void (*multiply)(const float* images, Index image_count, const float* filter, Index channels,
                   Index count, float* out, Index out_step);
  /// The largest real part and the largest imaginary part.
  void (*highest_pair)(const float* values, Index count, float* out);

  struct Level {
    float total;      ///< Of (value - origin) * weight.
    float magnitude;  ///< The largest |value - origin|.
  };
  /// For any count.
  Level (*level)(const float* values, const float* weights, float origin, Index count);
  /// Two rows become the real and imaginary parts of `out`. For any count.
  struct Windowing {
    const float* values;
    const float* weights;
    float level;
    float gain;
  };
  void (*window_pair)(const Windowing& real, const Windowing& imaginary, Index count, float* out);
  /// From the spectrum Z of a + i b, where z[i] and mirror[count - i] lie at opposite frequencies:
  /// out += 4 B conj(A).
  void (*add_cross_power)(const float* z, const float* mirror, Index count, float* out);
  float (*modulus_sum)(const float* values, Index count);
  /// values *= gain * weights / (|values| + floor), where `weights` holds each one twice. Returns
  /// the sum of the new moduli.
  float (*equalize)(float* values, const float* weights, float gain, float floor, Index count);
  /// With z = values * conj(ramp): the sums of z, z f and z f^2, where `f` holds each value twice.
  void (*moments)(const float* values, const float* ramp, const float* f, Index count, float* out);
  /// totals += weight * |values|, for a count of single values that is padded.
  void (*add_magnitudes)(const float* values, float weight, Index count, float* totals);
};

CORRFILT_DECLARE_KERNELS(PlaneKernels);

}  // namespace corrfilt
