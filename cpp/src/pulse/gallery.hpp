#pragma once

#include <corrfilt/pulse.hpp>

#include "core/calibration.hpp"

namespace corrfilt::pulse {

/// The training images' signatures, by class.
struct Gallery {
  Gallery() = default;
  Gallery(Image<double> rows, std::span<const std::string> names);

  [[nodiscard]] std::vector<SignatureMatch> match(const Image<double>& rows) const;
  /// Holds out each image, and each class, in turn.
  [[nodiscard]] Calibration calibrate() const;

  std::vector<std::string> classes;
  std::vector<std::size_t> labels;
  Image<double> signatures;
};

}  // namespace corrfilt::pulse
