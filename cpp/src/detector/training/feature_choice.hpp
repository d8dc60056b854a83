#pragma once

#include "detector/training/pattern_trainer.hpp"

namespace corrfilt::detector {

/// The pattern for a set, on these features or else on those that suit it.
Trial learn(PatternTrainer& trainer, const ExampleSet& set, Features features);

}  // namespace corrfilt::detector
