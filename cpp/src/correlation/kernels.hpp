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

/// Moves one channel's column sums down a batch of rows, as many as Sliding::rows.
template <class T>
struct Slide {
  const T* entering[row_padding];
  const T* leaving[row_padding];
  T level;
  T scale;
  bool has_gaps;
  Index length;
  void* column_sums;  ///< `length` sums of deviations, then as many of their squares.
};

/// Where the windows of those rows go. Each output row holds `count` values.
template <class T>
struct WindowRows {
  double row_shares[row_padding];  ///< Times a column's share: one over a window's pixel count.
  const double* column_shares;
  Index width;
  Index count;
  void* ring;       ///< Room for 2 * ring_size * Sliding::rows sums.
  Index ring_size;  ///< A power of two, at least width + 2 * Sliding::rows.
  bool add;         ///< To the energies already there.
  T* energies;
  T* means;  ///< Null if not wanted.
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

/// One column of each channel's spectrum, and of a filter's.
template <class T>
struct ChannelColumns {
  const T* spectrum;
  Index spectrum_stride;  ///< From one channel to the next.
  const T* filter;
  Index filter_stride;
  Index channels;
  Index filter_ahead;  ///< So many values on lies a column that will be needed soon.
};

struct Summary {
  double highest;
  double squares;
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
  /// The sum of those products over the channels.
  void (*multiply_channels)(const ChannelColumns<T>& columns, Index count, bool mirrored, T* out);
  /// out(y, x) = (or +=) sum of pixels(y + i, x + j) * kernel(i, j), for any number of rows.
  void (*correlate_directly)(const T* pixels, Index stride, const T* kernel, Index kernel_rows,
                             Index kernel_columns, Index rows, Index count, bool add, T* out);

  struct Sliding {
    Index rows;
    void (*fill)(const Slide<T>& step);  ///< No rows leave, and there are no whole windows yet.
    void (*slide)(const Slide<T>& step, const WindowRows<T>& out);
  };
  Sliding slide;  ///< With sums in T.
  Sliding slide_in_double;

  /// Returns whether any window was quiet.
  bool (*divide)(const Division<T>& step, Index count, T* out);
  /// values -= a * factor * b
  void (*subtract_products)(const T* a, const T* b, T factor, Index count, T* values);
  /// See Overhang::discount().
  void (*discount)(const T* seen_energies, T least, Index count, T* coefficients);
  /// The least of `step` and the non-zero |a - b|, for any count.
  T (*smallest_step)(const T* a, const T* b, Index count, T step);

  /// The largest of any number of values, and the sum of (value * scale)^2, both passing over NaN.
  Summary (*summarize)(const T* values, Index count, double scale);

  /// Lists the x where row[x] is at least `bar`, at most `slack` below any of its 8 neighbours, and
  /// more than `slack` above one. Elements -1 and `count` are read. Returns how many there are.
  Index (*local_maxima)(const T* above, const T* row, const T* below, Index count, T bar, T slack,
                        int* columns);
};

CORRFILT_DECLARE_KERNELS(CorrelationKernels<float>);
CORRFILT_DECLARE_KERNELS(CorrelationKernels<double>);

}  // namespace corrfilt
