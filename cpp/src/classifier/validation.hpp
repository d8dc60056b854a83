#pragma once

#include <span>
#include <vector>

#include "classifier/design.hpp"

namespace corrfilt::classifier {

/// Images to design from, and others to score.
struct Fold {
  std::vector<Index> kept;
  std::vector<Index> held_out;
};

/// Folds that each hold out one in `period` images of every class that has several, until `enough`
/// have been held out. There are none if no class has.
std::vector<Fold> folds_of(const Sample& sample, Index period, Index enough);

/// Judges recipes by cross-validation on one sample, which must outlive it.
class Trial {
 public:
  explicit Trial(const Sample& sample);

  /// It takes two classes, and two images of one.
  [[nodiscard]] bool can_judge() const { return !folds_.empty() && sample_.classes() > 1; }

  /// The number of images that are held out.
  [[nodiscard]] Index size() const;

  /// Lower is better. It is the logarithm of an estimate of the error rate on images that are moved
  /// a little, and in part of that on images in shadow, which training images seldom show.
  [[nodiscard]] double loss(const Recipe& recipe) const;

 private:
  const Sample& sample_;
  std::vector<Fold> folds_;
  std::vector<std::vector<Image<float>>> tests_;  ///< By fold: all moved, and then all shaded too.
};

/// The highest score of a class other than `label`.
double best_rival(const Scores& scores, Index label);

}  // namespace corrfilt::classifier
