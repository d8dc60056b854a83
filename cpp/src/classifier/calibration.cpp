#include "classifier/calibration.hpp"

#include "classifier/validation.hpp"

namespace corrfilt::classifier {
namespace {

constexpr Index period = 8;
constexpr Index class_period = 10;
constexpr Index enough_images = 600;
constexpr Index most_images = 1000;

void hold_out_images(const Design& design, Calibration& result) {
  const Sample& sample = design.sample();
  double right = 0;
  for (const Fold& fold : folds_of(sample, period, enough_images)) {
    const std::vector<Index> images = thinned(fold.held_out, most_images);
    Planes views;
    for (const Index image : images) views.push_back(&design.view(image));
    const std::vector<Scores> all = design.filters(design.clustered(fold.kept))(views);
    for (std::size_t i = 0; i < images.size(); ++i) {
      const Index label = sample.labels[images[i]];
      right += all[i].by_class[label] > best_rival(all[i], label) ? 1 : 0;
      result.known.push_back(std::ranges::max(all[i].by_class));
    }
  }
  if (!result.known.empty() && sample.classes() > 1)
    result.accuracy = right / static_cast<double>(result.known.size());
}

/// A class that stayed in would lower its own scores on the others, through what they have in
/// common.
void hold_out_classes(const Design& design, const std::vector<Design::ClassViews>& classes,
                      Calibration& result) {
  const Index folds = std::min(std::ssize(classes), class_period);
  for (Index fold = 0; fold < folds; ++fold) {
    const auto is_left_out = [&](Index label) { return label % folds == fold; };
    Planes views;
    for (Index label = fold; label < std::ssize(classes); label += folds)
      views.insert(views.end(), classes[label].upright.begin(), classes[label].upright.end());
    for (Scores& scores :
         design.filters(classes, is_left_out)(thinned(views, most_images / folds))) {
      std::erase_if(scores.by_class, [](double score) { return std::isinf(score); });
      result.strangers.push_back(std::ranges::max(scores.by_class));
      std::ranges::copy(scores.by_class, std::back_inserter(result.false_claims));
    }
  }
}

}  // namespace

Calibration calibrate(const Design& design, const std::vector<Design::ClassViews>& classes) {
  Calibration result;
  hold_out_images(design, result);
  if (classes.size() > 1) hold_out_classes(design, classes, result);
  result.settle();
  return result;
}

}  // namespace corrfilt::classifier
