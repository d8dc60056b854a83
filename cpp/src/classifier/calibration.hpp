#pragma once

#include "classifier/design.hpp"
#include "core/calibration.hpp"

namespace corrfilt::classifier {

/// `classes` is all of the design's sample, clustered.
Calibration calibrate(const Design& design, const std::vector<Design::ClassViews>& classes);

}  // namespace corrfilt::classifier
