#pragma once

#include "correlation/kernels.hpp"

namespace corrfilt {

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
  void* ring;       ///< Room for 2 * (ring_size + Sliding::rows) * Sliding::rows sums.
  Index ring_size;  ///< A power of two, at least width + 3 * Sliding::rows.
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

/// Every `count` is a multiple of row_padding, unless said otherwise.
template <class T>
struct WindowKernels {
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
  /// The first place from `x` on that is no-data, or else `count`.
  Index (*next_gap)(const T* row, T level, Index x, Index count);
};

CORRFILT_DECLARE_KERNELS(WindowKernels<float>);
CORRFILT_DECLARE_KERNELS(WindowKernels<double>);

}  // namespace corrfilt
