#pragma once

#include <vector>

#include "detector/poses/pose_grid.hpp"
#include "detector/scan/alignment.hpp"

namespace corrfilt::detector {

/// Finds an object's place, angle and scale to a small fraction of a pixel, where it looks like the
/// examples: Gauss and Newton's method on the pixels, from coarse to fine.
class PoseFit {
 public:
  /// Both must outlive this. A first guess is good to about half of `cell` pixels.
  PoseFit(const Pattern& pattern, const PoseGrid& grid, Index cell);

  /// False for an object that is too small or plain.
  [[nodiscard]] bool is_possible() const { return !levels_.empty(); }

  struct Result {
    Pose pose;
    AppearanceFit::Result fit;
  };
  /// It gives up once the correlation is plainly below `bar`; if `patient`, only once it has
  /// settled on a level.
  [[nodiscard]] Result operator()(const RowReader<float>& scene, const Pose& start, double bar,
                                  bool patient = false) const;

 private:
  /// One step at one level. Below `bar`, it measures no mismatch.
  AppearanceFit::Result compare(const AlignmentLevel& level, Sampler& sampler, Shape scene,
                                const Pose& pose, double bar) const;

  const Pattern& pattern_;
  const PoseGrid& grid_;
  AppearanceFit::Freedom freedom_;
  double leash_;  ///< How far a fit may move the centre, in the object's pixels.
  std::vector<AlignmentLevel> levels_;
};

}  // namespace corrfilt::detector
