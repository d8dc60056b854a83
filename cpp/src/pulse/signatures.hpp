#pragma once

#include "pulse/scaling.hpp"

namespace corrfilt::pulse {

/// Where an image may be NaN. A part of the grid without data gets the signature of black.
enum class Gaps : std::uint8_t { nowhere, within_parts, anywhere };

/// As the public one, for options that have been checked, with `scaling` in place of their range.
Image<double> signatures(std::span<const ImageView> images, const PulseSignatureOptions& options,
                         const Scaling& scaling, Gaps gaps);

}  // namespace corrfilt::pulse
