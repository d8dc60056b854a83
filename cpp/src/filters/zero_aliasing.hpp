#pragma once

#include <functional>
#include <span>

#include "filters/whitener.hpp"

namespace corrfilt::filters {

/// A penalty T on a padded plane, confined to the kernel in the plane's middle. That is a Toeplitz
/// operator A, applied by transforms and inverted by conjugate gradients.
class ToeplitzPenalty {
 public:
  ToeplitzPenalty(CrossSpectrum padded, Shape kernel);

  /// A^-1 times `target`.
  [[nodiscard]] Image<double> solve(const Image<double>& target) const;

  /// The kernel with the least h A h among those that give each image its peak value.
  [[nodiscard]] Image<double> solve_constrained(std::span<const Image<double>> images,
                                                std::span<const double> peaks) const;

 private:
  /// Gives the preconditioned residual, and may take from the residual what does not matter.
  using Precondition = std::function<Image<double>(Image<double>& residual)>;

  [[nodiscard]] Image<double> times(const Image<double>& kernel) const;
  /// Moves `kernel` to the least of the quadratic whose downhill gradient there is `residual`.
  void descend(Image<double>& kernel, Image<double> residual,
               const Precondition& precondition) const;

  CrossSpectrum padded_;
  CrossSpectrum circular_;  ///< Nearly A, and quick to invert.
  Whitener preconditioner_;
};

}  // namespace corrfilt::filters
