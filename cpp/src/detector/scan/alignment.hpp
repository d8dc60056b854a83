#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "detector/model.hpp"
#include "detector/scan/appearance_fit.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::detector {

constexpr double hopeless_correlation = 0.3;
constexpr double reliable_correlation = 0.7;

/// A pattern's appearance at a whole fraction of its size.
struct AlignmentLevel {
  Index factor;
  Image<float> appearance;
  Image<float> mask;
  AppearanceFit whole_fit;
};

/// Coarsest first; none for an object too small or plain to align.
std::vector<AlignmentLevel> alignment_levels(const Pattern& pattern, Index coarsest,
                                             AppearanceFit::Freedom freedom = {});

/// A place, size or angle as it is reported: int() would make 10 of a copy at 10.9999999.
inline double reported(double value) { return std::round(100 * value) / 100; }

/// The final score of a pattern that does not keep the scan's.
double aligned_score(const Pattern& pattern, const AppearanceFit::Result& result);

/// Places a detection to a small fraction of a pixel, where the object looks like the examples.
class Aligner {
 public:
  /// The pattern must outlive the aligner.
  explicit Aligner(const Pattern& pattern);

  /// Moves the box if that is reliable. Sets the score too, unless the scan's is final.
  void refine(const RowReader<float>& scene, Detection& detection) const;

 private:
  using Level = AlignmentLevel;

  AppearanceFit::Result settle(const Level& level, const RowReader<float>& scene, Box& box) const;
  /// Compares all of the box, edges too, at the nearest whole pixel.
  [[nodiscard]] AppearanceFit::Result compare_whole(const RowReader<float>& scene,
                                                    const Box& box) const;

  const Pattern& pattern_;
  Image<float> mask_;                          ///< The pixels that are compared, if not all.
  std::optional<AppearanceFit> edge_to_edge_;  ///< For exact patterns.
  std::vector<Level> levels_;
};

}  // namespace corrfilt::detector
