#pragma once

#include "detector/poses/proposals.hpp"

namespace corrfilt::detector {

/// Scores a cosine pattern as the plain scan would, had the scene been turned and scaled back, and
/// moves the pose to where that is highest. Not to be shared among threads.
class PoseClimb {
 public:
  /// All must outlive this.
  PoseClimb(const Pattern& pattern, const PoseGrid& grid, const RowReader<float>& scene);

  /// 0 if the window holds no-data, or too little of it is in the scene.
  double score(const Pose& pose);

  /// From a pose and its score. It gives up once the top is plainly below `bar`.
  /// The start is good to about half of `cell` pixels.
  Lead climb(Lead best, double bar, Index cell);

 private:
  [[nodiscard]] Image<float> features(const Pose& cells);

  const Pattern& pattern_;
  const PoseGrid& grid_;
  Shape scene_;
  Sampler sampler_;
};

}  // namespace corrfilt::detector
