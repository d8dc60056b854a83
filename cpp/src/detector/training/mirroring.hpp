#pragma once

#include "detector/training/pattern_trainer.hpp"

namespace corrfilt::detector {

/// The examples with left and right exchanged. They belong to no scene.
ExampleSet mirrored(const ExampleSet& set);

/// The sets to learn so that mirror images are found too: one if a single filter serves both ways
/// about as well as `trial` serves the set, and otherwise two.
std::vector<ExampleSet> both_ways(const ExampleSet& set, const Trial& trial,
                                  PatternTrainer trainer);

/// The same for a pattern that is no cosine, which is already learned.
std::vector<Pattern> both_ways(const ExampleSet& set, Pattern pattern, std::uint64_t seed);

}  // namespace corrfilt::detector
