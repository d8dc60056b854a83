#pragma once

#include "detector/poses/pose_grid.hpp"

namespace corrfilt::detector {

/// A pattern's filter as it would be for a turned and scaled object, on the scene's own grid of
/// cells. Cells do not turn, so it only comes near the pattern's score.
class PosedFilter {
 public:
  /// The pattern must outlive this.
  explicit PosedFilter(const Pattern& pattern);

  /// Whether such filters can stand in for the pattern's in a scan.
  static bool can_scan(const Pattern& pattern);
  [[nodiscard]] bool can_scan() const { return can_scan(pattern_); }

  /// Whether a part of the filter can stand for all of it.
  [[nodiscard]] bool is_of_copies() const;

  /// The least share of an object's final score that they give it, in a scan that keeps within
  /// for_scanning().
  [[nodiscard]] double least_share() const;

  /// The pixels along a cell's side that suit objects at this scale.
  [[nodiscard]] Index cell_for(double scale) const;

  /// The cells that hold the filter at any pose up to this scale and at this angle.
  [[nodiscard]] Shape window_for(double angle, double scale, Index cell) const;

  struct Kernel {
    Image<float> values;   ///< Centred in its window. Each band's mean over the support is 0.
    Image<float> support;  ///< 1 on the object's cells, and else 0.
  };
  [[nodiscard]] Kernel at(double angle, double scale, Index cell, Shape window) const;

  [[nodiscard]] Tolerance tolerance() const;
  /// Narrowed so that a peak of the scan can still be followed up.
  [[nodiscard]] Tolerance for_scanning(Tolerance tolerance) const;

  /// The least angle by which the filter turns into itself: 360 for most.
  [[nodiscard]] double period() const;

 private:
  /// Half a step of the scan, in tolerances.
  [[nodiscard]] double stride() const;
  /// The correlation between the filter and itself, turned and grown.
  [[nodiscard]] double likeness(double angle, double scale) const;

  const Pattern& pattern_;
  bool is_gradients_;
  Image<float> source_;  ///< With an empty border on gradients.
  Image<float> mask_;
  Rect inside_;
  Point corner_;       ///< Of the source, in pixels from the object's centre.
  Index source_cell_;  ///< The object's pixels for each of the source's.
  Index cell_;         ///< At scale 1.
  double off_grid_score_ = 1;
};

}  // namespace corrfilt::detector
