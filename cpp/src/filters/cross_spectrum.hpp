#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "filters/spectra.hpp"

namespace corrfilt::filters {

/// The sum of X X* over windows of several channels: a small Hermitian matrix at each frequency.
/// It is the diagonal T of the classical designs, with channels.
class CrossSpectrum {
 public:
  CrossSpectrum(Shape shape, Index channels);

  void add(const Image<float>& window);
  /// Adds `weight` times each window of another sum; a negative weight takes them out again.
  void add(const CrossSpectrum& other, double weight);

  [[nodiscard]] double count() const { return count_; }

  /// Averaged over neighbouring frequencies with weights 1, 2, 1. Without this, a few windows would
  /// be whitened against their own chance detail.
  [[nodiscard]] CrossSpectrum smoothed() const;

  /// The mean matrices' lower triangles: a row per bin, real and imaginary parts in turn.
  [[nodiscard]] Image<float> mean() const;

 private:
  friend class Whitener;

  [[nodiscard]] Index triangle() const { return channels_ * (channels_ + 1) / 2; }

  HalfTransform transform_;
  Index channels_;
  double count_ = 0;
  std::vector<Complex> sums_;
};

/// The unconstrained solve: multiplies a window's spectrum by (S + lambda I)^-1, where S is a mean
/// cross-spectrum and lambda is `ridge` times its mean power.
class Whitener {
 public:
  Whitener(CrossSpectrum clutter, double ridge);

  Image<float> operator()(const Image<float>& window) const;

 private:
  CrossSpectrum factors_;  ///< Cholesky's, with their diagonals inverted.
};

}  // namespace corrfilt::filters
