#include "classifier/calibration.hpp"

#include <limits>

#include "classifier/validation.hpp"
#include "core/errors.hpp"

namespace corrfilt::classifier {
namespace {

constexpr Index period = 8;
constexpr Index class_period = 10;
constexpr Index enough_images = 600;
constexpr Index most_images = 1000;
constexpr Index most_scores = 10000;

template <class T>
std::vector<T> thinned(const std::vector<T>& values, Index most) {
  const Index count = std::min(std::ssize(values), most);
  std::vector<T> kept;
  kept.reserve(count);
  for (Index i = 0; i < count; ++i)
    kept.push_back(values[(2 * i + 1) * std::ssize(values) / (2 * count)]);
  return kept;
}

/// A new score falls below the k-th lowest of n with a chance of k / (n + 1).
Index rank_for(double rate, const std::vector<double>& scores, const char* name) {
  require(rate > 0 && rate < 1, name, " is ", rate, " but must be above 0 and below 1");
  const auto rank = static_cast<Index>(rate * static_cast<double>(scores.size() + 1));
  return std::clamp<Index>(rank, 1, std::ssize(scores));
}

double exceeded_at(double rate, const std::vector<double>& scores) {
  require(!scores.empty(), "false_accept_rate needs a model of at least two classes");
  return scores[std::ssize(scores) - rank_for(rate, scores, "false_accept_rate")];
}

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

double Calibration::threshold(const Rejection& rejection) const {
  const auto& [unknown_rate, false_accept_rate, given] = rejection;
  require((unknown_rate ? 1 : 0) + (false_accept_rate ? 1 : 0) + (given ? 1 : 0) <= 1,
          "only one of unknown_rate, false_accept_rate and threshold may be given");
  if (false_accept_rate) return exceeded_at(*false_accept_rate, strangers);
  if (unknown_rate) {
    require(!known.empty(),
            "unknown_rate needs a model with two different images of some class; give "
            "false_accept_rate instead");
    return known[rank_for(*unknown_rate, known, "unknown_rate") - 1];
  }
  require(!given || !std::isnan(*given), "threshold is NaN but must be a number");
  return given.value_or(-std::numeric_limits<double>::infinity());
}

double Calibration::claim_threshold(double false_accept_rate) const {
  return exceeded_at(false_accept_rate, false_claims);
}

Calibration calibrate(const Design& design, const std::vector<Design::ClassViews>& classes) {
  Calibration result;
  hold_out_images(design, result);
  if (classes.size() > 1) hold_out_classes(design, classes, result);
  for (std::vector<double>* scores : {&result.known, &result.strangers, &result.false_claims}) {
    std::ranges::sort(*scores);
    *scores = thinned(*scores, most_scores);
  }
  return result;
}

}  // namespace corrfilt::classifier
