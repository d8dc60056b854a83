#pragma once

#include <functional>

#include "correlation/exact_windows.hpp"

namespace corrfilt {

/// A window is quiet if its variance is below this share of its tile's squared magnitude. Rounding
/// in the tile's sums could then move its correlation coefficient by more than about 1e-3.
template <Real T>
constexpr double quiet_variance = std::same_as<T, float> ? 2e-8 : 1e-10;

/// Scores the windows that a tile's rounding drowns, as happens beside hot pixels and no-data
/// markers. A few are summed directly. Once those have cost as much as a scan of the tile, the tile
/// is scanned again with every pixel far from the next such window left out.
template <Real T>
class QuietWindows {
 public:
  /// Writes the coefficient, or NaN, for each of `positions` in `pixels`.
  using Rescan = std::function<void(const Image<T>& pixels, const Rect& positions, T* out)>;

  QuietWindows(const Tile<T>& tile, ExactWindows<T>& exact, const Image<T>& kernel,
               const Image<T>* weights, Rescan rescan);

  /// The dot product of the kernel with the window's deviations from its mean, over their length.
  /// Only visible pixels count, each with its weight if there are any; none of those may be
  /// no-data.
  T coefficient(Index y, Index x);

 private:
  [[nodiscard]] std::vector<T> own_levels(Index y, Index x, const Rect& part);
  [[nodiscard]] T sum_directly(Index y, Index x, const Rect& part, const std::vector<T>& levels);
  void rescan_near(const std::vector<T>& levels);

  const Tile<T>& tile_;
  ExactWindows<T>& exact_;
  const Image<T>& kernel_;
  const Image<T>* weights_;
  Rescan rescan_;
  Image<T> settled_;  ///< NaN where no rescan has reached.
  Index pixels_summed_ = 0;
};

}  // namespace corrfilt
