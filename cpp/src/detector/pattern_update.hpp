#pragma once

#include <span>

#include "detector/examples.hpp"

namespace corrfilt::detector {

/// What an example scores, stretched to a pattern's size. Not for one normalised by its surround.
double example_score(const Pattern& pattern, const Example& example);

/// Adds examples to a pattern's statistics, and solves it again.
void refine(Pattern& pattern, std::span<const Example> examples, std::uint64_t seed);

/// The indices of the images in which a pattern scores as its examples typically do, ascending.
std::vector<Index> images_with_object(std::span<const Pattern> patterns,
                                      std::span<const RowReader<float>> images);

/// Steers a pattern away from its false alarms in these images, and raises its threshold above what
/// is left of them.
void unlearn(Pattern& pattern, std::span<const RowReader<float>> background, std::uint64_t seed);

}  // namespace corrfilt::detector
