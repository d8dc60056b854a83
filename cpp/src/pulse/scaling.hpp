#pragma once

#include <corrfilt/pulse.hpp>

#include "pulse/kernels.hpp"

// Which pixels become stimuli of 0 and 1.

namespace corrfilt::pulse {

struct Scaling {
  std::optional<Range> range;  ///< Each image's type decides, if there is none.
  /// The training images' type, if the range was learned. New images may overstep that a little.
  std::optional<PixelType> learned_from = std::nullopt;

  [[nodiscard]] Range range_for(const ImageView& image, std::string_view name) const;
  /// Fails unless the image that was surveyed suits its range.
  void check(const Survey& survey, const ImageView& image, std::string_view name) const;
};

/// 0 to 255 for uint8; 0 to 1, or to one less than a power of two, for data that fills much of
/// that; and otherwise the data's own extent. Hot pixels do not count.
Scaling learn_scaling(std::span<const ImageView> images);

std::string image_name(Index index);

}  // namespace corrfilt::pulse
