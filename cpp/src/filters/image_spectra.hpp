#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "filters/spectra.hpp"

namespace corrfilt::filters {

/// The half spectra of training images, each centred in a plane of zeros.
class ImageSpectra {
 public:
  /// Checks that there are images, that they are finite and of one shape, and that they fit.
  ImageSpectra(std::span<const ImageView> images, std::optional<Shape> plane);

  [[nodiscard]] const HalfTransform& transform() const { return transform_; }
  [[nodiscard]] Index size() const { return size_; }
  Complex* operator[](Index image) { return &values_[image * transform_.stride()]; }
  const Complex* operator[](Index image) const { return &values_[image * transform_.stride()]; }

  /// The images' mean power in each bin.
  [[nodiscard]] const std::vector<double>& mean_power() const { return mean_power_; }

 private:
  HalfTransform transform_;
  Index size_;
  Buffer<Complex> values_;
  std::vector<double> mean_power_;
};

}  // namespace corrfilt::filters
