#pragma once

#include "detector/model.hpp"
#include "detector/training/training_data.hpp"

namespace corrfilt::detector {

Model train(const TrainingData& data, const DetectorOptions& options);

/// Gives a model these patterns for each of its labels, and the threshold that they share.
void set_patterns(Model& model, std::vector<std::vector<Pattern>> by_label);

}  // namespace corrfilt::detector
