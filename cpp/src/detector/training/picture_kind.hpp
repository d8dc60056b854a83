#pragma once

#include <corrfilt/image.hpp>

namespace corrfilt::detector {

/// Mostly flat colour, like text and screens.
bool is_drawn(const Image<float>& pixels, const Image<float>& mask);

/// Much of the variance is between neighbouring pixels, as in noise.
bool is_grainy(Image<float> pixels, const Image<float>& mask);

}  // namespace corrfilt::detector
