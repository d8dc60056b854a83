#pragma once

#include <functional>
#include <span>
#include <vector>

#include "filters/cross_spectrum.hpp"
#include "filters/training_images.hpp"

namespace corrfilt::filters {

/// What a design needs of the images' spectra. Their mean alone takes no memory for each.
enum class Kept : std::uint8_t { each, mean };

/// The half spectra of training images.
class ImageSpectra : public TrainingImages {
 public:
  explicit ImageSpectra(std::span<const ImageView> images, const Setting& setting = {},
                        Kept kept = Kept::each);

  [[nodiscard]] const HalfTransform& transform() const { return power_.transform(); }
  /// The values of one image: its channels, transform().stride() apart.
  [[nodiscard]] Index length() const { return channels() * transform().stride(); }
  /// These, spread(), combination() and pixels_under_kernel() need Kept::each.
  Complex* operator[](Index image) { return &values_[image * length()]; }
  const Complex* operator[](Index image) const { return &values_[image * length()]; }

  /// D: the mean of X X*.
  [[nodiscard]] const CrossSpectrum& power() const { return power_; }

  /// The sum of each spectrum times its weight.
  [[nodiscard]] Buffer<Complex> combination(std::span<const double> weights) const;
  [[nodiscard]] Buffer<Complex> mean() const;
  /// S: the mean of (X - m)(X - m)*.
  [[nodiscard]] CrossSpectrum spread(const Complex* mean) const;

  /// The part under the kernel of the image with these spectra.
  [[nodiscard]] Image<double> under_kernel(const Complex* spectra) const;
  [[nodiscard]] std::vector<Image<double>> pixels_under_kernel() const;

 private:
  /// Gives the spectra for an image of a group, for which it may use the scratch memory.
  using MakeSpectra = std::function<const Complex*(Index group, Index image, Complex* scratch)>;
  /// Weighted by the images' shares.
  [[nodiscard]] CrossSpectrum sum_of_powers(const MakeSpectra& make) const;

  CrossSpectrum power_;
  Kept kept_;
  Buffer<Complex> values_;  ///< Of each image, or the part of the mean that each group gave.
};

}  // namespace corrfilt::filters
