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

/// Moves one channel's column sums down a row, and gives their running totals along the row.
template <class T>
struct Slide {
  const T* entering;
  const T* leaving;  ///< Null while the first window fills.
  T level;
  T scale;
  double* sums;
  double* squares;
  double* running_sums;  ///< Element x totals columns 0 to x. Null if not wanted yet.
  double* running_squares;
};

/// Turns correlations into correlation coefficients.
template <class T>
struct Division {
  const T* correlations;
  const T* energies;  ///< The windows' sums of squared deviations, in units scaled by `scale`.
  T scale;
  T floor;        ///< Added to each energy.
  T quiet_below;  ///< Such a window is lost in rounding and comes out as NaN,
  T flat_below;   ///< unless it is known to be flat, and so 0.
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
  /// out[i] = (or +=) spectrum[i] * conj(filter[i]), for `count` complex numbers. If `mirrored`,
  /// the factor is filter[count - i] instead: a real filter's value at the opposite frequency.
  void (*multiply)(const T* spectrum, const T* filter, Index count, bool mirrored, bool add,
                   T* out);
  /// out(y, x) = (or +=) sum of pixels(y + i, x + j) * kernel(i, j), for any number of rows.
  void (*correlate_directly)(const T* pixels, Index stride, const T* kernel, Index kernel_rows,
                             Index kernel_columns, Index rows, Index count, bool add, T* out);

  void (*slide)(const Slide<T>& step, Index count);
  /// From a Slide's running totals, whose element -1 must be 0: each window's sum, and its energy,
  /// which is added to `energies` if `add`. `shares` is one over each window's number of pixels.
  void (*window_energies)(const double* running_sums, const double* running_squares,
                          const double* shares, Index width, Index count, bool add, T* means,
                          T* energies);
  /// Returns whether any window was quiet.
  bool (*divide)(const Division<T>& step, Index count, T* out);
  /// The least of `step` and the non-zero |a - b|, for any count.
  T (*smallest_step)(const T* a, const T* b, Index count, T step);

  /// Lists the x where row[x] is at least `bar`, at most `slack` below any of its 8 neighbours, and
  /// more than `slack` above one. Elements -1 and `count` are read. Returns how many there are.
  Index (*local_maxima)(const T* above, const T* row, const T* below, Index count, T bar, T slack,
                        int* columns);
};

CORRFILT_DECLARE_KERNELS(CorrelationKernels<float>);
CORRFILT_DECLARE_KERNELS(CorrelationKernels<double>);

}  // namespace corrfilt
