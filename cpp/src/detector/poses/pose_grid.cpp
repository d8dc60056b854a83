#include "detector/poses/pose_grid.hpp"

#include "core/errors.hpp"

namespace corrfilt::detector {
namespace {

constexpr double circle = 360;
constexpr double largest_angle = 720;
constexpr double least_scale = 0.1;
constexpr double largest_scale_allowed = 100;
constexpr double least_shrunk_side = 4;
constexpr double most_poses = 20'000;
constexpr double widest_angle_step = 30;
constexpr double widest_scale_step = 0.2;

std::string pair(Range range) { return text("(", range.low, ", ", range.high, ")"); }

/// A step that divides the length but for rounding does so exactly.
double steps_in(double length, double most_step) {
  return length > 0 ? std::max(std::ceil(length / most_step - 1e-9), 1.0) : 0;
}

PoseAxis angle_axis(const PoseRanges& ranges, double tolerance) {
  const bool is_circle = ranges.angles.high - ranges.angles.low >= circle - 1e-9;
  double step = std::min(2 * tolerance, widest_angle_step);
  // Windows a right angle apart have much in common.
  if (is_circle) step = 90 / steps_in(90, step);
  return {ranges.angles, ranges.angle_step.value_or(step), is_circle};
}

}  // namespace

PoseRanges::PoseRanges(const DetectOptions& options)
    : angles(options.angle_range.value_or(Range{0, 0})),
      scales(options.scale_range.value_or(Range{1, 1})),
      angle_step(options.angle_step),
      scale_step(options.scale_step) {
  if (options.angle_range) {
    require(std::abs(angles.low) <= largest_angle && std::abs(angles.high) <= largest_angle,
            "angle_range is ", pair(angles), " but must be degrees from ", -largest_angle, " to ",
            largest_angle);
    require(angles.low <= angles.high, "angle_range is ", pair(angles),
            " but must go from low to high, as (-10, 10) does");
    require(angles.high - angles.low <= circle + 1e-9, "angle_range is ", pair(angles),
            " but must span at most 360 degrees");
  }
  if (options.scale_range) {
    const auto is_sane = [](double scale) {
      return scale >= least_scale && scale <= largest_scale_allowed;
    };
    require(is_sane(scales.low) && is_sane(scales.high), "scale_range is ", pair(scales),
            " but must be multiples of the examples' size, from ", least_scale, " to ",
            largest_scale_allowed);
    require(scales.low <= scales.high, "scale_range is ", pair(scales),
            " but must go from low to high, as (0.8, 1.25) does");
  }
  if (angle_step) {
    require(options.angle_range.has_value(), "angle_step is given but needs an angle_range");
    require(*angle_step > 0 && *angle_step <= circle, "angle_step is ", *angle_step,
            " but must be above 0 and at most 360 degrees");
  }
  if (scale_step) {
    require(options.scale_range.has_value(), "scale_step is given but needs a scale_range");
    require(*scale_step > 1 && std::isfinite(*scale_step), "scale_step is ", *scale_step,
            " but must be a ratio above 1, such as 1.1");
  }
}

PoseAxis::PoseAxis(Range range, double most_step, bool is_circle)
    : range_(range), circle_(is_circle), count_(0), step_(0) {
  const double steps = std::min(steps_in(length(), most_step), 1e9);
  count_ = static_cast<Index>(steps) + (is_circle ? 0 : 1);
  if (steps > 0) step_ = length() / steps;
}

Index PoseAxis::steps(Index from, Index to) const {
  return circle_ ? signed_place(wrap(to - from, count_), count_) : to - from;
}

double PoseAxis::limited(double value) const {
  if (!circle_) return std::clamp(value, range_.low, range_.high);
  return value - circle * std::floor((value - range_.low) / circle);
}

PoseGrid::PoseGrid(const PoseRanges& ranges, Shape size, Tolerance tolerated)
    : scale_range(ranges.scales),
      tolerance{std::min(tolerated.angle, widest_angle_step / 2),
                std::min(tolerated.scale, widest_scale_step / 2)},
      angles(angle_axis(ranges, tolerance.angle)),
      scales({std::log(scale_range.low), std::log(scale_range.high)},
             ranges.scale_step ? std::log(*ranges.scale_step) : 2 * tolerance.scale, false) {
  const auto side = static_cast<double>(std::max(size.rows, size.columns));
  require(side * scale_range.high <= largest_object_side &&
              (side * scale_range.low >= least_shrunk_side || scale_range.low >= 0.5),
          "scale_range is ", pair(scale_range), ", which makes an object of ", size, " from ",
          side * scale_range.low, " to ", side * scale_range.high,
          " pixels long, but must keep it from ", least_shrunk_side, " to ", largest_object_side);
  require(static_cast<double>(angles.size()) * static_cast<double>(scales.size()) <= most_poses,
          "the search has ", angles.size(), " angles at ", scales.size(),
          " scales but must have at most ", most_poses,
          " poses; narrow a range, or give a larger angle_step or scale_step");
}

Pose PoseGrid::limited(const Pose& pose) const {
  return {pose.origin, angles.limited(pose.angle),
          std::clamp(pose.scale, scale_range.low, scale_range.high)};
}

}  // namespace corrfilt::detector
