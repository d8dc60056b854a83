#pragma once

#include <optional>

#include "detector/model.hpp"
#include "image/warping.hpp"

namespace corrfilt::detector {

/// The angles and scales that a caller asks for.
struct PoseRanges {
  /// Fails if they are empty or absurd.
  explicit PoseRanges(const DetectOptions& options);

  [[nodiscard]] bool is_plain() const { return angles == Range{0, 0} && scales == Range{1, 1}; }
  bool operator==(const PoseRanges&) const = default;

  Range angles;
  Range scales;
  std::optional<double> angle_step;
  std::optional<double> scale_step;
};

/// Evenly spaced angles, or logarithms of scales.
class PoseAxis {
 public:
  /// A `circle` leaves out its end, which is its start.
  PoseAxis(Range range, double most_step, bool circle);

  [[nodiscard]] Index size() const { return count_; }
  [[nodiscard]] double step() const { return step_; }
  [[nodiscard]] double length() const { return range_.high - range_.low; }
  [[nodiscard]] bool is_free() const { return length() > 0; }
  [[nodiscard]] double at(double index) const { return range_.low + index * step_; }
  /// The steps from one index to another, the short way round.
  [[nodiscard]] Index steps(Index from, Index to) const;
  /// The nearest value in the range.
  [[nodiscard]] double limited(double value) const;

 private:
  Range range_;
  bool circle_;
  Index count_;
  double step_;
};

/// How far a pattern's object may turn, in degrees, and grow, as a logarithm, before its filter
/// answers noticeably less.
struct Tolerance {
  double angle;
  double scale;
};

/// The poses at which one pattern is scanned for.
struct PoseGrid {
  /// Fails if there would be absurdly many, or the object absurdly large or small.
  PoseGrid(const PoseRanges& ranges, Shape size, Tolerance tolerated);

  [[nodiscard]] Pose at(Point centre, double angle_index, double scale_index) const {
    return {centre, angles.at(angle_index), std::exp(scales.at(scale_index))};
  }
  [[nodiscard]] Pose limited(const Pose& pose) const;
  [[nodiscard]] double largest_scale() const { return scale_range.high; }

  Range scale_range;
  Tolerance tolerance;
  PoseAxis angles;
  PoseAxis scales;
};

/// A peak of the scan at one pose of the grid.
struct Proposal {
  Point centre;
  double score;
  int angle;
  int scale;
};

/// The box of an object of this size, before it is turned.
inline Box box_of(const Pose& pose, Shape size) {
  const double width = pose.scale * static_cast<double>(size.columns);
  const double height = pose.scale * static_cast<double>(size.rows);
  return {pose.origin.x - width / 2, pose.origin.y - height / 2, width, height};
}

/// The top left corner of a pattern's box, and of its window, from the box's centre.
inline Point box_corner(const Pattern& pattern) {
  return {-static_cast<double>(pattern.size.columns) / 2,
          -static_cast<double>(pattern.size.rows) / 2};
}

inline Point window_corner(const Pattern& pattern) {
  const Box box = pattern.box_at(0, 0);
  return {-box.x - box.width / 2, -box.y - box.height / 2};
}

}  // namespace corrfilt::detector
