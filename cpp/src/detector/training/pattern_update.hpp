#pragma once

#include <span>

#include "detector/training/examples.hpp"

namespace corrfilt::detector {

/// What an example scores, stretched to a pattern's size. Not for one normalised by its surround.
double example_score(const Pattern& pattern, const Example& example);

/// Adds examples to a pattern's statistics, and solves it again.
void refine(Pattern& pattern, std::span<const Example> examples, std::uint64_t seed);

/// Steers a label's patterns away from their false alarms in these images, and raises their
/// thresholds above what is left of those. Images in which a pattern scores as its examples
/// typically do are taken to hold the object and are left out: it returns their indices, ascending.
std::vector<Index> unlearn(std::span<Pattern> patterns, std::span<const RowReader<float>> images,
                           std::uint64_t seed);

}  // namespace corrfilt::detector
