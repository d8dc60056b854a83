#pragma once

#include "pulse/scaling.hpp"

namespace corrfilt::pulse {

/// As the public one, with `scaling` in place of the options' range.
Image<double> signatures(std::span<const ImageView> images, Kind kind, const Options& options,
                         const Scaling& scaling, bool for_training);

}  // namespace corrfilt::pulse
