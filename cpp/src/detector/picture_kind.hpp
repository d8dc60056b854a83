#pragma once

#include <corrfilt/image.hpp>

namespace corrfilt::detector {

/// Mostly flat colour, like text and screens.
bool is_drawn(const Image<float>& pixels);

/// Much of the variance is between neighbouring pixels, as in noise.
bool is_grainy(Image<float> pixels);

}  // namespace corrfilt::detector
