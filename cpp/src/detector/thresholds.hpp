#pragma once

#include "detector/model.hpp"

// Each pattern is calibrated apart, and one threshold serves them all.

namespace corrfilt::detector {

/// Sets the model's threshold, and each pattern's gain so that its own threshold maps to that.
void share_threshold(Model& model);

/// The score that the clutter of all labels together exceeds at this rate per megapixel.
double threshold_for_rate(const Model& model, double false_alarms);

}  // namespace corrfilt::detector
