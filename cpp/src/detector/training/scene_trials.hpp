#pragma once

#include <span>

#include "detector/rate_curve.hpp"
#include "detector/training/training_data.hpp"

namespace corrfilt::detector {

/// How patterns fared in the parts of the training scenes around some examples.
struct SceneResults {
  std::vector<double> hits;  ///< A score for each example; 0 if it was missed.
  PeakSample others;         ///< The peaks away from all boxes, which may be unboxed objects.

  void add(const SceneResults& more);
  [[nodiscard]] double average_precision() const;
};

SceneResults try_in_scenes(std::span<const Pattern> patterns, std::span<const Example> examples,
                           const TrainingData& data);

}  // namespace corrfilt::detector
