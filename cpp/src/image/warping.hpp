#pragma once

#include <cmath>
#include <numbers>

#include "image/row_reader.hpp"

namespace corrfilt {

constexpr double radians_per_degree = std::numbers::pi / 180;

/// A place, where pixel (0, 0) covers 0 to 1 each way.
struct Point {
  double x = 0;
  double y = 0;
};

/// How an object's frame lies in an image.
struct Pose {
  Point origin;
  double angle = 0;  ///< In degrees, counter-clockwise as displayed.
  double scale = 1;  ///< The image's pixels for each of the frame's.

  [[nodiscard]] Point to_image(Point point) const {
    const double cosine = scale * std::cos(angle * radians_per_degree);
    const double sine = scale * std::sin(angle * radians_per_degree);
    return {origin.x + cosine * point.x + sine * point.y,
            origin.y + cosine * point.y - sine * point.x};
  }

  [[nodiscard]] Pose inverse() const {
    const Pose back = {{}, -angle, 1 / scale};
    return {back.to_image({-origin.x, -origin.y}), back.angle, back.scale};
  }

  /// The frame whose origin is at `corner` of this one, and whose pixels are `step` of this one's.
  [[nodiscard]] Pose from(Point corner, double step = 1) const {
    return {to_image(corner), angle, scale * step};
  }

  /// The image's pixels under a rectangle of the frame.
  [[nodiscard]] Rect bounds(const Rect& part) const;
};

/// 1 for each pixel of a frame whose centre lies in `area` of the image, and else 0. Empty if all
/// do.
Image<float> pixels_within(const Rect& area, const Pose& frame, Shape shape);

/// Like shrink(), but each value is weighted by a tent that reaches its neighbours' centres. Fine
/// detail then depends less on where the grid lies.
Image<float> shrink_smoothly(const RowReader<float>& image, Index factor, const Rect& part);

/// Cuts turned and scaled views out of an image. It keeps the pixels around the last one, so that
/// views near it are quick. Not to be shared among threads.
class Sampler {
 public:
  /// The image must outlive the sampler. With `centred`, views lose a constant in each band.
  Sampler(const RowReader<float>& image, bool centred) : image_(image), centred_(centred) {}

  /// A frame's pixels from its origin on: interpolated with a cubic, and smoothed first if they are
  /// larger than the image's. The image's edge repeats outwards, and no-data becomes NaN.
  Image<float> view(const Pose& frame, Shape shape);

 private:
  void fetch(const Rect& wanted);

  const RowReader<float>& image_;
  bool centred_;
  double step_ = 0;  ///< The image's pixels for each that is kept. Both grids start at its origin.
  double fitted_scale_ = 0;
  Rect kept_;
  Image<float> pixels_;
};

}  // namespace corrfilt
