#pragma once

#include <memory>
#include <vector>

#include "detector/training/calibration.hpp"
#include "detector/training/clutter.hpp"
#include "detector/training/training_data.hpp"

namespace corrfilt::detector {

/// What a pattern is to be like.
struct Recipe {
  Features features = Features::gradients;
  Index cell = 1;
  Scoring scoring = Scoring::scan;
};

/// A pattern, and how it fared.
struct Trial {
  Pattern pattern;
  Design::Solution solution;
  FalseAlarms alarms;
  double prominence = 0;
  bool met_near_misses = false;
};

/// Designs and calibrates the patterns of one label, against clutter and background.
class PatternTrainer {
 public:
  PatternTrainer(const TrainingData& data, std::uint64_t seed);

  /// Background images that turn out to hold the object are set aside, for later calls too.
  Trial learn(const ExampleSet& set, const Recipe& recipe);

  /// Their indices in the data.
  [[nodiscard]] const std::vector<Index>& set_aside() const { return set_aside_; }

 private:
  [[nodiscard]] Trial calibrate(const ExampleSet& set, const Recipe& recipe,
                                Design::Solution solution) const;
  [[nodiscard]] Trial repel_near_misses(const ExampleSet& set, const Recipe& recipe,
                                        const Design& design, Trial best) const;
  /// Returns whether there were any.
  bool set_aside_strays(const ExampleSet& set, const Trial& trial);

  std::shared_ptr<const Clutter> clutter_;
  std::vector<RowReader<float>> leaves_;
  std::vector<RowReader<float>> textures_;
  std::vector<RowReader<float>> real_;  ///< The background and the scenes.
  std::vector<RowReader<float>> background_;
  std::vector<Index> background_indices_;
  std::vector<Index> set_aside_;
};

}  // namespace corrfilt::detector
