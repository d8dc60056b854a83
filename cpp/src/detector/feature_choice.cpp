#include "detector/feature_choice.hpp"

namespace corrfilt::detector {
namespace {

/// Below this width, an object has too few edges to pool.
constexpr Index least_gradient_width = 10;

/// Textures may raise a lone example's threshold by half, and its copies must still pass.
constexpr double least_lone_prominence = 1.5;

/// Drawings that score less than this against their mean are not one drawing.
constexpr double least_exact_score = 0.92;

bool is_thin(Shape size) { return std::min(size.rows, size.columns) < least_gradient_width; }

Trial learn_gradients(PatternTrainer& trainer, const ExampleSet& set) {
  return trainer.learn(set, {Features::gradients, gradient_cell(set.size), Scoring::scan});
}

Trial learn_intensities(PatternTrainer& trainer, const ExampleSet& set) {
  const auto learn = [&](Index cell, Scoring scoring) {
    return trainer.learn(set, {Features::intensity, cell, scoring});
  };
  // Clean copies can be scanned for coarsely. Noise, and near misses, take every pixel.
  const Index cell = set.are_copies() && !set.grainy ? intensity_cell(set.appearance) : 1;
  if (set.drawn && set.are_copies()) {
    Trial trial = learn(cell, Scoring::exact);
    if (trial.solution.lowest_score >= least_exact_score) return trial;
  }
  if (cell > 1) {
    Trial trial = learn(cell, Scoring::aligned);
    if (!trial.met_near_misses) return trial;
  }
  return learn(1, is_small(set.size) && set.are_alike() ? Scoring::aligned : Scoring::scan);
}

}  // namespace

Trial learn(PatternTrainer& trainer, const ExampleSet& set, Features features) {
  if (features == Features::gradients) return learn_gradients(trainer, set);
  const bool lone = set.examples.size() == 1;
  if (features == Features::intensity || is_small(set.size) || is_thin(set.size) ||
      (set.are_copies() && (set.drawn || !lone))) {
    return learn_intensities(trainer, set);
  }

  Trial gradients = learn_gradients(trainer, set);
  // Single pixels tell near misses apart best. And a lone example that the clutter hides even from
  // itself can only be looked for as a copy.
  if ((gradients.met_near_misses && set.are_alike()) ||
      (lone && gradients.prominence < least_lone_prominence)) {
    return learn_intensities(trainer, set);
  }
  // Noise drowns gradients long before it drowns a faint spot's intensities.
  if (gradients.prominence < 1 && set.grainy) {
    Trial intensities = learn_intensities(trainer, set);
    if (intensities.prominence > gradients.prominence) return intensities;
  }
  return gradients;
}

}  // namespace corrfilt::detector
