#pragma once

#include <corrfilt/image.hpp>
#include <cstdint>

namespace corrfilt::classifier {

constexpr Index least_side = 3;
constexpr Index most_bands = 32;

/// How an image of another size is brought to the model's.
enum class Fit : std::uint8_t { stretch, cut };

/// The size that a model's images have, and the pixels that it makes of any image.
struct Frame {
  Shape size;
  Index bands = 0;  ///< Of a colour model's images; 0 takes the luminance of any.

  /// Large images are worked on at a smaller size.
  [[nodiscard]] Shape working_size() const;

  /// At the working size, from black at 0 to about 1. Errors call it image `index`.
  [[nodiscard]] Image<float> pixels(const ImageView& image, Fit fit, Index index) const;
};

}  // namespace corrfilt::classifier
