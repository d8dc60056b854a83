#pragma once

#include "pulse/scaling.hpp"

namespace corrfilt::pulse {

/// As the public one, for options that have been checked, with `scaling` in place of their range.
Image<double> signatures(std::span<const ImageView> images, const PulseSignatureOptions& options,
                         const Scaling& scaling, bool for_training);

}  // namespace corrfilt::pulse
