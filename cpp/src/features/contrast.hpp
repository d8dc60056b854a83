#pragma once

#include <corrfilt/image.hpp>

namespace corrfilt {

/// Each value's departure from the mean around it, over their sum. Negative values count as black.
/// Light that changes slowly across the image drops out, and bright points are tamed.
Image<float> local_contrast(Image<float> image);

}  // namespace corrfilt
