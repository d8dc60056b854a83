#pragma once

#include "detector/model.hpp"
#include "detector/training_data.hpp"

namespace corrfilt::detector {

Model train(const TrainingData& data, const DetectorOptions& options);

}  // namespace corrfilt::detector
