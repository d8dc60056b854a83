#pragma once

#include "image/row_reader.hpp"

namespace corrfilt {

/// The number of feature channels that an image of so many channels gives.
Index pulse_channels(Index image_channels, Index cell);

/// How many cells away from its own a pixel can matter.
Index pulse_halo(Index cell);

/// About how many nanoseconds one cell's features take on one core.
double pulse_cost(Index cell);

/// A part of an image's pulse features. The values do not depend on which part is asked for.
Image<float> pulse_map(const RowReader<float>& image, Index cell, const Rect& cells);

}  // namespace corrfilt
