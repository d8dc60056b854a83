#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "core/geometry.hpp"
#include "correlation/window_kernels.hpp"
#include "correlation/window_mask.hpp"

namespace corrfilt {

/// The score of one window, as Overhang::discount() gives it.
double discounted(double coefficient, double seen_energy);

/// Sums over any rectangle of a kernel at once, for windows that reach past an image's edge.
template <Real T>
class KernelParts {
 public:
  /// With a `mask` of 0 and 1, only the pixels under it count, and the kernel is 0 elsewhere.
  explicit KernelParts(const Image<T>& kernel, const Image<T>& mask = {});

  /// Null if there is none.
  [[nodiscard]] const WindowMask<T>* mask() const { return mask_ ? &*mask_ : nullptr; }

  /// For `count` windows in a row, the first of which sees `visible`, and each further one a column
  /// more to the right. Writes each channel's sums `stride` apart, and the energies less the means.
  void measure(const Rect& visible, Index count, T* sums, Index stride, T* energies) const;

 private:
  SummedArea<double> sums_;  ///< Planes for each channel, all squares, and the pixels that count.
  std::optional<WindowMask<T>> mask_;
};

/// Scores a row of such windows on their visible parts alone. The less of the kernel's energy is
/// seen, the more evidence a score takes, and with too little of it the score is 0.
template <Real T>
class Overhang {
 public:
  /// `visible` is the image's extent, with the first window's corner at column 0.
  Overhang(const KernelParts<T>& parts, const Image<T>& kernel, const Rect& visible, Index count);

  /// Prepares for the windows whose corners are in row `y`.
  void move_to(Index y);

  /// A part of a kernel does not sum to zero: takes the response to one channel's means away.
  void remove_means(Index channel, const T* means, T scale, T* correlations) const;

  /// Turns coefficients relative to the whole kernel's length into scores.
  void discount(T* coefficients) const;

 private:
  template <class Visit>
  void for_each_overhanging(Visit visit) const;

  const WindowKernels<T>& table_ = kernels<WindowKernels<T>>();
  const KernelParts<T>& parts_;
  Shape window_;
  Index channels_;
  Rect visible_;
  Index count_;
  Rect seen_rows_ = {-1, -1, -1, -1};
  std::vector<T> sums_;
  std::vector<T> energies_;
};

}  // namespace corrfilt
