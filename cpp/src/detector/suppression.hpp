#pragma once

#include <utility>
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

  bool keep(const Box& box, std::size_t label) {
    const auto covers = [&](Index index) {
      const auto& [other, other_label] = kept_[index];
      return overlap(other, box) > max_overlap_ ||
             (label == other_label && share_centre(other, box));
    };
    if (grid_.any_near(box.y, box.x, covers)) return false;
    grid_.add(box.y, box.x, std::ssize(kept_));
    kept_.emplace_back(box, label);
    return true;
  }

 private:
  /// Whatever overlap is allowed, these are one object.
  static bool share_centre(const Box& a, const Box& b) {
    const auto near = [](double start, double side, double other_start, double other_side) {
      return std::abs(start + side / 2 - other_start - other_side / 2) <
             std::min(side, other_side) / 5;
    };
    return near(a.x, a.width, b.x, b.width) && near(a.y, a.height, b.y, b.height);
  }

  PointGrid grid_;
  double max_overlap_;
  std::vector<std::pair<Box, std::size_t>> kept_;
};

}  // namespace corrfilt::detector
