#pragma once

#include <functional>
#include <vector>

#include "classifier/scorer.hpp"
#include "classifier/training_set.hpp"
#include "classifier/views.hpp"

namespace corrfilt::classifier {

/// A sample as one recipe sees it, from which filters are designed.
///
/// A cluster's filter is the mean of its aligned views. Seen from before the prefilter, that is the
/// unconstrained optimal trade-off filter.
class Design {
 public:
  /// The sample must outlive this.
  Design(const Sample& sample, const Recipe& recipe);

  [[nodiscard]] const Sample& sample() const { return sample_; }
  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const Prefilter& prefilter() const { return prefilter_; }
  [[nodiscard]] const Image<float>& view(Index image) const { return views_[image]; }

  /// What one class brings to the filters.
  struct ClassViews {
    Planes upright;
    std::vector<Image<float>> means;  ///< Of each cluster, at each turn.
  };

  /// Clusters the images with these indices, class by class.
  [[nodiscard]] std::vector<ClassViews> clustered(const std::vector<Index>& images) const;

  /// The classes for which `is_left_out` holds get no filters, and do not shape the others'.
  [[nodiscard]] Scorer filters(const std::vector<ClassViews>& classes,
                               const std::function<bool(Index)>& is_left_out = nullptr) const;

 private:
  const Sample& sample_;
  Recipe recipe_;
  std::vector<Image<float>> views_;  ///< All images upright, and then all at each turn.
  Prefilter prefilter_;
};

}  // namespace corrfilt::classifier
