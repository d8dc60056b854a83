#pragma once

#include <corrfilt/registration.hpp>

#include "correlation/cross_power.hpp"

namespace corrfilt {

/// The cross-power spectrum of two images, brought near to a modulus of 1 and weighted towards low
/// frequencies. Its inverse transform is their phase correlation.
class PhaseSpectrum {
 public:
  /// A frequency counts half if its modulus is `floor` times the mean.
  PhaseSpectrum(const Windowed& reference, const Windowed& moving, Shape plane, float floor);

  [[nodiscard]] bool is_flat() const { return total_ == 0; }

  /// The highest point of the whole correlation, roughly.
  [[nodiscard]] Shift highest() const;

  /// The top of the peak that `start` lies on, exactly.
  [[nodiscard]] Registration climb(Shift start) const;

 private:
  struct Slopes;
  [[nodiscard]] Slopes slopes_at(Shift shift) const;

  [[nodiscard]] Index half_columns() const { return plane_.columns / 2 + 1; }

  Shape plane_;
  /// The half spectrum, column after column, weighted to stand for the whole.
  Buffer<float> values_;
  double total_ = 0;  ///< Of their moduli.
};

}  // namespace corrfilt
