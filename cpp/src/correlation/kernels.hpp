#pragma once

#include "core/dispatch.hpp"

namespace corrfilt {

/// Values further than this from a tile's level would overflow its transform: they are no data.
template <class T>
constexpr T largest_pixel = sizeof(T) == 4 ? T(1e30) : T(1e290);

/// What centring has seen so far, lane by lane. It starts as zeros.
template <class T>
struct alignas(64) Extent {
  T magnitude[row_padding];  ///< The largest distance from the level, no-data aside.
  T gaps[row_padding];       ///< Not zero once there was no-data.
};

/// Some lines of the spectra of some channels, and the lines of a real filter's that they meet.
template <class T>
struct SpectralLines {
  const T* spectrum;
  Index spectrum_stride;  ///< From one channel to the next.
  const T* filter;
  Index filter_stride;
  Index channels;
  Index lines;
  Index length;       ///< In complex numbers.
  Index line_stride;  ///< Of all three arrays.
  /// The filter's lines and values then run backwards, and it has one more value at each line's
  /// end.
  bool mirrored;
  bool add;  ///< To what the result holds.
};

/// Every `count` is a multiple of row_padding, unless said otherwise.
template <class T>
struct CorrelationKernels {
  /// out = row - level, with 0 for no-data.
  void (*centre)(const T* row, T level, Index count, T* out, Extent<T>& extent);
  /// The same for two rows, which become the real and imaginary parts of `out`.
  void (*centre_pair)(const T* const* rows, const T* levels, Index count, T* out,
                      Extent<T>* extents);
  /// Parts complex numbers into two rows, adding a constant to each.
  void (*split_pair)(const T* pairs, const T* addends, Index count, T* const* rows);
  /// Transposes complex numbers. Sizes are multiples of 8; sizes and strides count pairs.
  void (*transpose)(const T* in, Index in_stride, Index rows, Index columns, T* out,
                    Index out_stride);
  /// The sum over the channels of spectrum * conj(filter). If mirrored, the factor for element i is
  /// filter[length - i] instead: a real filter's value at the opposite frequency.
  void (*multiply)(const SpectralLines<T>& job, T* out);
  /// out(y, x) = (or +=) sum of pixels(y + i, x + j) * kernel(i, j), for any number of rows.
  void (*correlate_directly)(const T* pixels, Index stride, const T* kernel, Index kernel_rows,
                             Index kernel_columns, Index rows, Index count, bool add, T* out);
};

CORRFILT_DECLARE_KERNELS(CorrelationKernels<float>);
CORRFILT_DECLARE_KERNELS(CorrelationKernels<double>);

}  // namespace corrfilt
