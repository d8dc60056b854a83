#pragma once

#include <corrfilt/image.hpp>
#include <span>

namespace corrfilt::detector {

/// Mostly flat colour, like text and screens.
bool is_drawn(const Image<float>& pixels, const Image<float>& mask);

/// Much of the variance is between neighbouring pixels, as in noise.
bool is_grainy(Image<float> pixels, const Image<float>& mask);

/// What a pixel of this noise is worth beside one of white noise, when two samples are correlated.
/// It is Bartlett's formula, for a field of the first order along each axis.
double independent_share(std::span<const Image<float>> noise);

/// Noise with such an independent share is nearly white.
inline bool is_white(double share) { return share >= 0.75; }

}  // namespace corrfilt::detector
