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

/// Transforms `count` columns of a complex array, which become rows. Strides are in T.
template <Real T>
Fft<T> columns_to_rows(FftKind kind, Index length, Index count, Index in_stride, Index out_stride) {
  return Fft<T>({kind, length, count, in_stride / 2, 1, 1, out_stride / 2});
}

/// Kernels transformed for one shape of transform and scaled for the way back. A line of a spectrum
/// is a row if that shape is_block(), and else a column; lines lie complex_stride() apart. Kernels
/// are real, so half of the lines suffice.
template <Real T>
class FilterSpectra {
 public:
  FilterSpectra(const std::vector<Image<T>>& kernels, Shape transform);

  [[nodiscard]] Shape transform() const { return transform_; }
  [[nodiscard]] Index size() const { return size_; }

  /// A part of an image's spectra.
  struct Part {
    const T* values;
    Index channel = 0;
    Index channels = 1;
    Index channel_stride = 0;
    Index line = 0;
    Index lines;
  };

  /// Writes its products with a filter, summed over the channels. Unless it starts with channel 0,
  /// they add to what `out` holds.
  void multiply(Index filter, const Part& part, T* out) const;

 private:
  [[nodiscard]] Index stored_lines() const { return lines_ / 2 + fft_batch; }
  [[nodiscard]] Index start(Index plane, Index line) const {
    return (plane * stored_lines() + line) * complex_stride(length_);
  }
  void transform_plane(const Image<T>& kernel, Index channel, Index plane);

  Shape transform_;
  Index lines_;
  Index length_;
  Index size_;
  Index channels_;
  Buffer<T> values_;  ///< Each line has its first value again at the end.
};

/// Whether a bank keeps its spectra for the last few shapes of tile.
enum class SpectraUse : std::uint8_t { dropped, kept };

/// Kernels that scan together. They have the same channels but may differ in shape; a position is
/// the place of their top left corners. Safe to share among threads.
template <Real T>
class FilterBank {
 public:
  explicit FilterBank(std::vector<Image<T>> kernels, SpectraUse use = SpectraUse::dropped);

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
