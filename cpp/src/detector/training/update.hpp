#pragma once

#include "detector/training/training_data.hpp"

namespace corrfilt::detector {

/// The model with these examples and this background learned too.
Model updated(Model model, const TrainingData& data, const DetectorOptions& options);

}  // namespace corrfilt::detector
