#pragma once

#include <optional>
#include <span>
#include <vector>

#include "filters/cross_spectrum.hpp"

namespace corrfilt::filters {

/// The options that all designs share, as corrfilt/filters.hpp describes them.
struct Setting {
  std::optional<Shape> shape = std::nullopt;
  Bands bands = Bands::luminance;
  bool zero_aliasing = false;
  std::span<const double> weights = {};
};

/// The half spectra of training images, each centred in a plane of zeros. The plane is the
/// kernel's, or with zero aliasing twice the images' each way, so that no correlation wraps round.
class ImageSpectra {
 public:
  /// Checks that there are images, that they are finite and of one shape, and that they fit.
  explicit ImageSpectra(std::span<const ImageView> images, const Setting& setting = {});

  [[nodiscard]] const HalfTransform& transform() const { return power_.transform(); }
  [[nodiscard]] Shape kernel_shape() const { return kernel_shape_; }
  [[nodiscard]] bool is_circular() const { return kernel_shape_ == transform().shape(); }
  [[nodiscard]] Index size() const { return std::ssize(shares_); }
  [[nodiscard]] Index channels() const { return power_.channels(); }
  /// The values of one image: its channels, transform().stride() apart.
  [[nodiscard]] Index length() const { return channels() * transform().stride(); }
  Complex* operator[](Index image) { return &values_[image * length()]; }
  const Complex* operator[](Index image) const { return &values_[image * length()]; }

  /// The weights, scaled to a sum of 1.
  [[nodiscard]] const std::vector<double>& shares() const { return shares_; }
  /// D: the mean of X X*.
  [[nodiscard]] const CrossSpectrum& power() const { return power_; }

  /// The sum of each spectrum times its weight.
  [[nodiscard]] Buffer<Complex> combination(std::span<const double> weights) const;
  [[nodiscard]] Buffer<Complex> mean() const { return combination(shares_); }

  /// The part under the kernel of the image with these spectra.
  [[nodiscard]] Image<double> under_kernel(const Complex* spectra) const;
  [[nodiscard]] std::vector<Image<double>> pixels_under_kernel() const;

 private:
  CrossSpectrum power_;
  Shape kernel_shape_;
  std::vector<double> shares_;
  Buffer<Complex> values_;
};

}  // namespace corrfilt::filters
