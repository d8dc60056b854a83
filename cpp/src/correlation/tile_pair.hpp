#pragma once

#include "correlation/filter_bank.hpp"
#include "correlation/paired_rows.hpp"

namespace corrfilt {

/// Correlates a pair of tiles in one complex transform.
template <Real T>
class TilePair {
 public:
  /// FFTW is quickest on contiguous rows, and its estimated two-dimensional plans are up to twenty
  /// times slower than this: rows, a transposition of a few columns at a time, and rows again.
  struct Transforms {
    explicit Transforms(Shape transform);

    [[nodiscard]] bool transposes() const { return !is_one_pass(shape.rows); }

    Shape shape;
    Fft<T> rows_forward;
    Fft<T> rows_backward;
    Fft<T> columns_forward;
    Fft<T> columns_backward;
  };

  /// Reads the tiles and transforms their rows.
  TilePair(PairedRows<T>& rows, const Transforms& transforms, const FilterSpectra<T>& filters);

  /// Filters must come in order, from 0.
  void correlate(Index filter, const typename PairedRows<T>::Outlets& outlets);

 private:
  void transform_rows(PairedRows<T>& rows, Index first, Index end);
  void transform_columns(Index channel, Index x, T* scratch, T* spectra);
  void filter_columns(Index filter, Index first_step, Index end_step);

  [[nodiscard]] T* plane(Index channel) {
    return planes_.data() + channel * shape_.rows * row_stride_;
  }

  const CorrelationKernels<T>& table_ = kernels<CorrelationKernels<T>>();
  PairedRows<T>& rows_;
  const Transforms& transforms_;
  const FilterSpectra<T>& filters_;
  /// One for each idle thread. There are such only when a pair is the whole scan.
  Index shares_;
  Shape shape_;
  Index row_stride_;
  Index column_stride_;
  Index rows_in_;
  Index rows_out_;
  Buffer<T> planes_;  ///< Each channel's row spectra; the first then takes each filter's results.
  Buffer<T> kept_;    ///< The finished spectra, if more than one filter needs them.
};

}  // namespace corrfilt
