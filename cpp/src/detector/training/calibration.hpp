#pragma once

#include <span>

#include "detector/training/clutter.hpp"
#include "detector/training/design.hpp"

namespace corrfilt::detector {

/// A pattern's peaks in images without its object, highest first.
struct FalseAlarms {
  PeakSample sample;
  struct Place {
    Example example;
    std::size_t image;
  };
  std::vector<Place> places;    ///< Of the highest few.
  std::vector<double> highest;  ///< The score in each image, or 0 if it has no peak.
};

/// The part of a label's rate per megapixel that falls to one of its patterns.
double rate_for(const Pattern& pattern, double rate);

FalseAlarms scan_background(const Pattern& pattern, std::span<const RowReader<float>> images);

/// The cell at which a pattern meets the synthetic clutter. That looks alike at all scales, so
/// large objects meet it shrunk, and find as many windows there as small ones.
Index synthetic_cell(Index cell);

RateCurve synthetic_rates(const Pattern& pattern, std::span<const RowReader<float>> clutter);

/// On the kind of clutter that suits a pattern of any method.
RateCurve synthetic_rates(const Pattern& pattern, const Clutter& clutter);

/// The default threshold before any background is seen. `pattern.rates` are those of dead leaves.
double clutter_threshold(const Pattern& pattern, const Design::Solution& solution,
                         const ExampleSet& set, std::span<const RowReader<float>> textures);

/// The examples' low score, as a multiple of the score that dead leaves reach at a loose rate.
double prominence(const Pattern& pattern, const Design::Solution& solution);

/// The highest background score that is too frequent to put up with, or 0 if there is none.
double worst_false_alarm(const Pattern& pattern, const PeakSample& background);

/// Whether such a score is well beyond what mere clutter reaches, with `pattern.threshold` from
/// clutter_threshold().
bool is_near_miss(double score, const Pattern& pattern);

/// Raises `pattern.threshold` and `pattern.rates` as far as the background demands. Enough
/// background sets the rates alone.
void allow_for_background(Pattern& pattern, const Design::Solution& solution,
                          const PeakSample& background);

}  // namespace corrfilt::detector
