#pragma once

#include <span>

#include "detector/training/examples.hpp"

namespace corrfilt::detector {

/// A pattern with the window and cell that suit the set, and no filter yet. Examples that are
/// `in_scenes` have their surroundings too.
Pattern response_pattern(const ExampleSet& set, bool in_scenes);

/// Standardised. A small object is seen at its own size, and a larger one stretched to the
/// pattern's.
Image<float> window_of(const Example& example, const Pattern& pattern, double shift = 0);

/// These add to the pattern's statistics.
void add_examples(std::span<const Example> examples, Pattern& pattern);
void add_clutter(std::span<const RowReader<float>> images, Index cell, Index most,
                 Pattern& pattern);
void add_false_alarms(std::span<const Example> places, Pattern& pattern);

/// Sets the kernel from the statistics.
void solve_response(Pattern& pattern);

}  // namespace corrfilt::detector
