#include "detector/training/feature_choice.hpp"

#include "core/errors.hpp"
#include "detector/masks.hpp"

namespace corrfilt::detector {
namespace {

/// Below this width, an object has too few edges to pool.
constexpr Index least_gradient_width = 10;

/// Textures may raise a lone example's threshold by half, and its copies must still pass.
constexpr double least_lone_prominence = 1.5;

/// Below this, clutter comes close to the highest threshold that intensities allow.
constexpr double least_inside_prominence = 1.25;

/// Drawings that score less than this against their mean are not one drawing.
constexpr double least_exact_score = 0.92;

bool is_thin(Shape size) { return std::min(size.rows, size.columns) < least_gradient_width; }

Trial learn_pooled(PatternTrainer& trainer, const ExampleSet& set, Features features) {
  return trainer.learn(
      set, {features, gradient_cell(extent_of(set.mask, set.size).shape()), Scoring::scan});
}

Trial learn_intensities(PatternTrainer& trainer, const ExampleSet& set) {
  const auto learn = [&](Index cell, Scoring scoring) {
    return trainer.learn(set, {Features::intensity, cell, scoring});
  };
  // Clean copies can be scanned for coarsely. Noise, and near misses, take every pixel.
  const Index cell = set.are_copies() && !set.grainy ? intensity_cell(set.appearance, set.mask) : 1;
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

/// Intensities see only the inside of a cut-out. If that is plain, its outline tells more.
Trial learn_intensities_or_outline(PatternTrainer& trainer, const ExampleSet& set) {
  Trial inside = learn_intensities(trainer, set);
  if (!is_mask(set.mask) || inside.pattern.scoring == Scoring::exact ||
      inside.prominence >= least_inside_prominence) {
    return inside;
  }
  Trial outline = learn_pooled(trainer, set, Features::gradients);
  return outline.prominence > inside.prominence ? outline : inside;
}

}  // namespace

Trial learn(PatternTrainer& trainer, const ExampleSet& set, Features features) {
  const bool is_silhouette = set.is_silhouette();
  require(!is_silhouette || features != Features::intensity, "the examples of '", set.label,
          "' are flat under their masks, so intensity features cannot see them");
  if (is_pooled(features)) return learn_pooled(trainer, set, features);
  if (is_silhouette) return learn_pooled(trainer, set, Features::gradients);
  if (features == Features::intensity) return learn_intensities(trainer, set);
  const bool lone = set.examples.size() == 1;
  if (is_small(set.size) || is_thin(set.size) || (set.are_copies() && (set.drawn || !lone)))
    return learn_intensities_or_outline(trainer, set);

  Trial gradients = learn_pooled(trainer, set, Features::gradients);
  // Single pixels tell near misses apart best. And a lone example that the clutter hides even from
  // itself can only be looked for as a copy. A cut-out was scored on other backgrounds, and
  // so needs no room to spare.
  if ((gradients.met_near_misses && set.are_alike()) ||
      (lone && gradients.prominence < (is_mask(set.mask) ? 1 : least_lone_prominence))) {
    return learn_intensities_or_outline(trainer, set);
  }
  // Noise drowns gradients long before it drowns a faint spot's intensities.
  if (gradients.prominence < 1 && set.grainy) {
    Trial intensities = learn_intensities(trainer, set);
    if (intensities.prominence > gradients.prominence) return intensities;
  }
  return gradients;
}

}  // namespace corrfilt::detector
