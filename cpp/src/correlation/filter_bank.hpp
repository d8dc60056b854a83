#pragma once

#include <memory>
#include <vector>

#include "core/buffer.hpp"
#include "core/fft.hpp"
#include "correlation/tiling.hpp"

namespace corrfilt {

/// The distance between the rows of a complex array, in T.
constexpr Index complex_stride(Index length) { return 2 * (length + fft_batch); }

/// Transforms fft_batch rows that lie complex_stride() apart.
template <Real T>
Fft<T> row_transform(FftKind kind, Index length) {
  const Index distance = complex_stride(length) / 2;
  return Fft<T>({kind, length, fft_batch, 1, distance, 1, distance});
}

/// Kernels transformed for one shape of tile and scaled for the way back. They are real, so half of
/// the columns suffice. Each column is stored as a row, with its first value again at the end.
template <Real T>
class FilterSpectra {
 public:
  FilterSpectra(const std::vector<Image<T>>& kernels, Shape transform);

  [[nodiscard]] Shape transform() const { return transform_; }
  [[nodiscard]] const T* column(Index filter, Index channel, Index x) const {
    return &values_[start(filter * channels_ + channel, x)];
  }
  [[nodiscard]] Index channel_stride() const { return start(1, 0); }

 private:
  [[nodiscard]] Index stored_columns() const { return transform_.columns / 2 + fft_batch; }
  [[nodiscard]] Index start(Index plane, Index x) const {
    return (plane * stored_columns() + x) * complex_stride(transform_.rows);
  }
  void transform_plane(const Image<T>& kernel, Index channel, Index plane);

  Shape transform_;
  Index channels_;
  Buffer<T> values_;
};

/// Kernels that scan together. They have the same channels but may differ in shape; a position is
/// the place of their top left corners. Safe to share among threads.
template <Real T>
class FilterBank {
 public:
  /// A bank that is `reused` keeps its spectra for the last few shapes of tile.
  explicit FilterBank(std::vector<Image<T>> kernels, bool reused = false);

  [[nodiscard]] Index size() const { return std::ssize(kernels_); }
  [[nodiscard]] Index channels() const { return kernels_.front().bands(); }
  [[nodiscard]] bool is_reused() const { return reused_; }
  /// The smallest shape that holds every kernel.
  [[nodiscard]] Shape window() const { return window_; }
  const Image<T>& operator[](Index filter) const { return kernels_[filter]; }
  /// The sum of one channel of a kernel.
  [[nodiscard]] double total(Index filter, Index channel) const {
    return totals_[filter * channels() + channel];
  }

  [[nodiscard]] std::shared_ptr<const FilterSpectra<T>> spectra(Shape transform) const;

 private:
  std::vector<Image<T>> kernels_;
  std::vector<double> totals_;
  Shape window_;
  bool reused_;
  mutable std::vector<std::shared_ptr<const FilterSpectra<T>>> recent_;
};

}  // namespace corrfilt
