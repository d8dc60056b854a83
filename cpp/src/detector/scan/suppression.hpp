#pragma once

#include <corrfilt/detector.hpp>
#include <vector>

#include "correlation/point_grid.hpp"
#include "image/warping.hpp"

namespace corrfilt::detector {

Point centre_of(const Box& box);

/// The centre of `b`, along the sides of `a` and from its centre.
Point offset(const Detection& a, const Detection& b);

/// The area that two turned boxes share, over the area that they cover.
double overlap(const Detection& a, const Detection& b);

/// Offered detections best first, keeps each that no better one overlaps too much.
class Suppression {
 public:
  /// In a window, what becomes of a box may hang on boxes that only other windows see.
  enum class Fate : std::uint8_t { dropped, undecided, kept };

  /// No box may exceed `largest`, as it is turned.
  Suppression(Shape largest, double max_overlap)
      : grid_(static_cast<double>(largest.rows), static_cast<double>(largest.columns)),
        max_overlap_(max_overlap) {}

  Fate offer(const Detection& detection, bool near_seam = false);

 private:
  struct Entry {
    Detection detection;
    bool is_kept;
  };

  PointGrid grid_;
  double max_overlap_;
  std::vector<Entry> entries_;
};

}  // namespace corrfilt::detector
