#pragma once

#include <optional>

#include "detector/training/training_data.hpp"

namespace corrfilt::detector {

/// The quadratic pattern for a set, normalised as its scenes show to be best.
Pattern learn_quadratic(const ExampleSet& set, const TrainingData& data, std::uint64_t seed);

/// A pattern that does clearly better in the scenes than these cosine ones, if `options` allow one.
/// `recall` is the share of held-out examples that those are expected to find.
std::optional<Pattern> find_better(std::span<const Pattern> cosines, double recall,
                                   const ExampleSet& set, const TrainingData& data,
                                   const DetectorOptions& options);

/// Adds windows of real images to a pattern's clutter.
void add_real_clutter(std::span<const RowReader<float>> images, Pattern& pattern);

}  // namespace corrfilt::detector
