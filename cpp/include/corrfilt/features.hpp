#pragma once

#include <corrfilt/image.hpp>

namespace corrfilt {

/// What a model's filters see of an image.
enum class Features : std::uint8_t {
  automatic,  ///< Chosen from the training images.
  intensity,  ///< The pixels themselves: for copies, and for objects of a few pixels.
  gradients,  ///< Pooled edge directions: for objects that vary.
  contrast,   ///< Each pixel relative to its surround: for speckle. FilterClassifier only.
  pulse,      ///< Pooled pulse images of the local contrast. Never chosen automatically.
};

/// The gradient features: for each square of `cell` pixels, the strength of edges in 6
/// directions (4 if `cell` is 1 or 2), relative to the surrounding squares. They do not depend on
/// gain, offset or polarity. With Bands::separate, edges are summed over the bands, and a colour
/// channel per band follows. `cell` is 1, 2, or a multiple of 3 or 4. A pixel matters up to 4 cells
/// away from its own.
Image<float> gradient_features(const ImageView& image, Index cell = 4,
                               Bands bands = Bands::luminance);

/// The pulse features. A spiking cortical model takes 5 steps on the image's local contrast. The
/// first channels are the gradient features of the regions that fire, and the last three the shares
/// of a cell that have fired by steps 2, 3 and 4. They do not depend on gain or offset. A pixel
/// matters up to 8 cells away from its own; 11 if `cell` is 1, and 9 if it is 2.
Image<float> pulse_features(const ImageView& image, Index cell = 4, Bands bands = Bands::luminance);

}  // namespace corrfilt
