#pragma once

#include <vector>

#include "core/geometry.hpp"
#include "correlation/point_grid.hpp"

namespace corrfilt::detector {

/// Offered boxes best first, keeps each that no better one overlaps too much.
class Suppression {
 public:
  /// No box may exceed `largest`.
  Suppression(Shape largest, double max_overlap)
      : grid_(static_cast<double>(largest.rows), static_cast<double>(largest.columns)),
        max_overlap_(max_overlap) {}

  bool keep(const Box& box) {
    const auto covers = [&](Index other) { return overlap(kept_[other], box) > max_overlap_; };
    if (grid_.any_near(box.y, box.x, covers)) return false;
    grid_.add(box.y, box.x, std::ssize(kept_));
    kept_.push_back(box);
    return true;
  }

 private:
  PointGrid grid_;
  double max_overlap_;
  std::vector<Box> kept_;
};

}  // namespace corrfilt::detector
