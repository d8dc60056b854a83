#pragma once

#include "filters/cross_spectrum.hpp"

namespace corrfilt::filters {

/// The diagonal solve of every design, the detector's included: T = L L* at each frequency. Where
/// T is zero to rounding, so are the results.
class Whitener {
 public:
  explicit Whitener(const CrossSpectrum& penalty);

  [[nodiscard]] const HalfTransform& transform() const { return factors_.transform(); }

  /// Multiplies by L^-1, in `count` bins from `first` on.
  void whiten(Complex* spectra, Index first, Index count) const;
  void whiten(Complex* spectra) const { whiten(spectra, 0, transform().bins()); }
  /// Multiplies by the adjoint of that, and so takes a filter for whitened images to the originals.
  void unwhiten_filter(Complex* spectra) const;

  /// The image whose spectrum is L^-1 times this one's.
  template <Real T>
  [[nodiscard]] Image<T> whitened(const Image<T>& image) const {
    Buffer<Complex> spectra = transform().spectra_of(image);
    whiten(spectra.data());
    return transform().image_of<T>(spectra.data(), image.bands());
  }

  /// The unconstrained filter: the image whose spectrum is T^-1 times `spectra`, which it spends.
  template <Real T>
  [[nodiscard]] Image<T> solve(Complex* spectra) const {
    whiten(spectra);
    unwhiten_filter(spectra);
    return transform().image_of<T>(spectra, factors_.channels());
  }
  template <Real T>
  [[nodiscard]] Image<T> solve(const Image<T>& target) const {
    return solve<T>(transform().spectra_of(target).data());
  }

 private:
  /// Returns false if the matrix is singular in more than its empty channels.
  bool factor(const CrossSpectrum& penalty, Index bin, double ridge, double negligible);

  CrossSpectrum factors_;  ///< Cholesky's, with their diagonals inverted.
};

}  // namespace corrfilt::filters
