#pragma once

#include <corrfilt/classifier.hpp>
#include <optional>
#include <vector>

#include "classifier/design.hpp"

namespace corrfilt::classifier {

/// How held-out training images scored. Each list ascends, and is empty if there were no such
/// scores. A long one is thinned evenly.
struct Calibration {
  std::vector<double> known;         ///< The best class's score, with the image held out.
  std::vector<double> strangers;     ///< The same, with its whole class held out.
  std::vector<double> false_claims;  ///< Then, every class's score.
  std::optional<double> accuracy;

  /// The least score that gets a label.
  [[nodiscard]] double threshold(const Rejection& rejection) const;
  /// The least score that upholds a claim.
  [[nodiscard]] double claim_threshold(double false_accept_rate) const;
};

/// `classes` is all of the design's sample, clustered.
Calibration calibrate(const Design& design, const std::vector<Design::ClassViews>& classes);

}  // namespace corrfilt::classifier
