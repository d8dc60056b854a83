#pragma once

#include <array>
#include <span>

#include "correlation/filter_bank.hpp"
#include "correlation/tile.hpp"

namespace corrfilt {

/// FFTW is quickest on contiguous rows, and its estimated two-dimensional plans are up to twenty
/// times slower than this: rows, a transposition of a few columns at a time, and rows again.
template <Real T>
struct TileTransforms {
  explicit TileTransforms(Shape transform)
      : shape(transform),
        rows_forward(row_transform<T>(FftKind::forward, shape.columns)),
        rows_backward(row_transform<T>(FftKind::backward, shape.columns)),
        columns_forward({FftKind::forward, shape.rows, fft_batch,
                         transposes() ? 1 : complex_stride(shape.columns) / 2,
                         transposes() ? complex_stride(shape.rows) / 2 : 1, 1,
                         complex_stride(shape.rows) / 2}),
        columns_backward(row_transform<T>(FftKind::backward, shape.rows)) {}

  [[nodiscard]] bool transposes() const { return !is_one_pass(shape.rows); }

  Shape shape;
  Fft<T> rows_forward;
  Fft<T> rows_backward;
  Fft<T> columns_forward;
  Fft<T> columns_backward;
};

/// One or two tiles as the real and imaginary parts of one complex transform. Real filters keep
/// them apart.
template <Real T>
class TilePair {
 public:
  /// Centres the tiles, records their extents and transforms their rows.
  TilePair(std::span<Tile<T>> tiles, const TileTransforms<T>& transforms, bool many_filters);

  /// Filters must come in order, from 0. A sink is null where there is no tile.
  void correlate(const FilterSpectra<T>& spectra, Index filter, std::array<T, 2> addends,
                 std::array<RowSink<T>*, 2> sinks);

 private:
  void transform_rows(Index channel, std::array<Extent<T>, 2>& extents);
  const T* column_spectra(Index channel, Index x, bool first_use);
  void filter_columns(const FilterSpectra<T>& spectra, Index filter);

  [[nodiscard]] T* plane(Index channel) {
    return planes_.data() + channel * shape_.rows * row_stride_;
  }
  [[nodiscard]] T* lines(Index which) { return &lines_[which * lines_size_]; }

  const CorrelationKernels<T>& table_ = kernels<CorrelationKernels<T>>();
  std::span<Tile<T>> tiles_;
  const TileTransforms<T>& transforms_;
  Shape shape_;
  Index channels_;
  Index row_stride_;
  Index column_stride_;
  Index lines_size_;
  Index rows_in_ = 0;
  Index rows_out_ = 0;
  Buffer<T> planes_;  ///< Each channel's row spectra; the first then takes each filter's results.
  Buffer<T> kept_;    ///< The finished spectra, if more than one filter needs them.
  Buffer<T> lines_;   ///< Three batches of rows, which stay in the first-level cache.
};

}  // namespace corrfilt
