#pragma once

#include <functional>

#include "core/fft.hpp"
#include "fields/grid.hpp"

namespace corrfilt::fields {

/// Such lengths are quick to transform, if `largest` is small.
constexpr bool has_no_factor_above(Index length, Index largest) {
  for (Index factor = 2; factor <= largest; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// The cosine transform (type II) of arrays of one shape. FFTW's own is not vectorised, so two
/// lines at a time go through its complex transform (Makhoul 1980).
template <Real T>
class CosineTransform {
 public:
  /// Writes the row of this index.
  using Source = std::function<void(Index, T*)>;
  /// Takes the row of this index.
  using Sink = std::function<void(Index, const T*)>;

  explicit CosineTransform(Extents shape);

  /// The frequency whose coefficient lies at a place along an axis.
  static Index frequency_at(Index place, Index length) {
    return place % 2 == 0 ? place / 2 : length - 1 - place / 2;
  }

  /// The square of a coefficient is the orthonormal one's times this, for each axis.
  static double power_gain(Index frequency, Index length) {
    return static_cast<double>((frequency == 0 ? 4 : 2) * length);
  }

  void forward(const Source& source, T* coefficients) const;

  /// Scales each coefficient by p / (1 + p), where p is `snr` times one of each axis's `powers`,
  /// and transforms back. `work` has the arrays' size; the sink may write each row there.
  void filter(const Source& source, std::span<const std::vector<double>> powers, double snr,
              T* work, const Sink& sink) const;

 private:
  class AxisTransform;
  /// Changes `count` complex lines. The first two real ones in them have the index `first`.
  using LineWork = std::function<void(Index first, Index count, T* lines, T* scratch)>;

  [[nodiscard]] LineWork forward_along(std::size_t axis) const;
  [[nodiscard]] LineWork backward_along(std::size_t axis) const;
  /// These work on `size` samples from the one at `start`, which make up whole lines.
  void along_rows(T* data, Index start, Index size, const LineWork& work, const Source* source,
                  const Sink* sink) const;
  void along_columns(std::size_t along, T* data, Index start, Index size,
                     const LineWork& work) const;
  /// Calls task(start, size) for parts that hold whole lines along all axes but the first.
  void for_each_slab(const std::function<void(Index, Index)>& task) const;
  void forward_but_first(const Source& source, T* data) const;

  Extents shape_;
  std::vector<std::shared_ptr<const AxisTransform>> axes_;
};

}  // namespace corrfilt::fields
