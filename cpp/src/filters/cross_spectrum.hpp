#pragma once

#include <span>

#include "filters/spectra.hpp"

namespace corrfilt::filters {

/// A weighted sum of X X* over images of one or more channels: a small Hermitian matrix at each
/// frequency. It is the diagonal T of the classical designs.
class CrossSpectrum {
 public:
  CrossSpectrum(const HalfTransform& transform, Index channels);
  CrossSpectrum(Shape shape, Index channels) : CrossSpectrum(HalfTransform(shape), channels) {}

  [[nodiscard]] const HalfTransform& transform() const { return transform_; }
  [[nodiscard]] Index channels() const { return channels_; }
  /// The sum of the weights.
  [[nodiscard]] double count() const { return count_; }

  /// Entry (row, column) at every bin. On and below the diagonal it is the real part; above, the
  /// imaginary part of the entry opposite.
  double* part(Index row, Index column) { return parts_.row(row * channels_ + column); }
  [[nodiscard]] const double* part(Index row, Index column) const {
    return parts_.row(row * channels_ + column);
  }
  /// For `column` up to `row`.
  [[nodiscard]] Complex entry(Index row, Index column, Index bin) const {
    return {part(row, column)[bin], row == column ? 0 : part(column, row)[bin]};
  }
  void set(Index row, Index column, Index bin, Complex value) {
    part(column, row)[bin] = value.imag();
    part(row, column)[bin] = value.real();
  }

  /// A negative weight takes out again.
  void add(const Complex* spectra, double weight);
  void add(const CrossSpectrum& other, double weight);
  void add(const Image<float>& image) { add(transform_.spectra_of(image).data(), 1); }
  /// Adds to the diagonal at every frequency.
  void add_white(double power);
  void scale(double factor);

  /// The mean of the diagonal over the full spectrum.
  [[nodiscard]] double mean_power() const;

  /// out = this times `spectra`.
  void multiply(const Complex* spectra, Complex* out) const;

  /// Averaged over neighbouring frequencies with weights 1, 2, 1. Without this, a few windows would
  /// be whitened against their own chance detail.
  [[nodiscard]] CrossSpectrum smoothed() const;

  /// On a smaller plane, the circular operator nearest to this one confined to it (T. Chan 1988).
  [[nodiscard]] CrossSpectrum folded(Shape shape) const;

  /// The matrices' lower triangles, times `factor`: a row per bin, real and imaginary parts in
  /// turn.
  [[nodiscard]] Image<float> packed(double factor = 1) const;
  [[nodiscard]] Image<float> packed_mean() const { return packed(count_ > 0 ? 1 / count_ : 0); }
  static CrossSpectrum unpacked(Shape shape, Index channels, const Image<float>& packed);

 private:
  HalfTransform transform_;
  Index channels_;
  double count_ = 0;
  Image<double> parts_;
};

}  // namespace corrfilt::filters
