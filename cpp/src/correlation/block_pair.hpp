#pragma once

#include "correlation/filter_bank.hpp"
#include "correlation/paired_rows.hpp"

namespace corrfilt {

/// Correlates a pair of tiles in overlapping blocks whose sides are one-pass lengths. Each of the
/// four transforms turns columns into rows, which is FFTW's quickest way and spares transposing.
/// The blocks of a band share the first, and write their results side by side.
template <Real T>
class BlockPair {
 public:
  struct Transforms {
    /// For tiles of at most so many positions, and windows of this shape.
    Transforms(Shape block, Shape positions, Shape window);

    Shape shape;
    Shape step;
    Index wide_stride;  ///< From one row of a tile to the next, in T.
    Fft<T> down_forward;
    Fft<T> across_forward;
    Fft<T> down_backward;
    Fft<T> across_backward;
  };

  /// Reads the tiles and transforms them.
  BlockPair(PairedRows<T>& rows, const Transforms& transforms, const FilterSpectra<T>& filters);

  void correlate(Index filter, const typename PairedRows<T>::Outlets& outlets);

 private:
  void transform_band(Index channel, Index band);

  [[nodiscard]] T* kept(Index band, Index block) {
    return &kept_[(band * blocks_.columns + block) * kept_channels_ * spectrum_size_];
  }

  PairedRows<T>& rows_;
  const Transforms& transforms_;
  const FilterSpectra<T>& filters_;
  Shape blocks_;  ///< How many bands there are, and how many blocks in each.
  Index spectrum_size_;
  Index kept_channels_;
  Buffer<T>
      kept_;  ///< Each block's spectra or, for a lone filter, already the sum of its products.
  Buffer<T> wide_;  ///< One channel's pixels, and later a band's results.
  Buffer<T> columns_;
  Buffer<T> spectrum_;
};

}  // namespace corrfilt
