#include "detector/suppression.hpp"

#include <array>
#include <numbers>

#include "core/geometry.hpp"

namespace corrfilt::detector {
namespace {

using Point = std::array<double, 2>;

/// A point that is given from the centre of a box at one angle, as seen from the box at none.
Point turned(Point point, double degrees) {
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  return {cosine * point[0] + sine * point[1], cosine * point[1] - sine * point[0]};
}

/// The centre of `b`, along the sides of `a` and from its centre.
Point offset(const Detection& a, const Detection& b) {
  const Point apart = {b.box.x + b.box.width / 2 - a.box.x - a.box.width / 2,
                       b.box.y + b.box.height / 2 - a.box.y - a.box.height / 2};
  return a.angle == 0 ? apart : turned(apart, -a.angle);
}

/// Whatever overlap is allowed, these are one object.
bool share_centre(const Detection& a, const Detection& b) {
  const auto [across, down] = offset(a, b);
  return std::abs(across) < std::min(a.box.width, b.box.width) / 5 &&
         std::abs(down) < std::min(a.box.height, b.box.height) / 5;
}

/// A convex one. Each of four cuts adds a corner at most; the rest is room for rounding.
struct Polygon {
  std::array<Point, 20> corners{};
  std::size_t size = 0;

  /// The part where sign * point[axis] <= limit.
  [[nodiscard]] Polygon cut(std::size_t axis, double sign, double limit) const {
    Polygon rest;
    for (std::size_t i = 0; i < size; ++i) {
      const Point& from = corners[i];
      const Point& to = corners[(i + 1) % size];
      const double before = limit - sign * from[axis];
      const double after = limit - sign * to[axis];
      if (before >= 0) rest.corners[rest.size++] = from;
      if ((before >= 0) == (after >= 0)) continue;
      const double share = before / (before - after);
      rest.corners[rest.size++] = {std::lerp(from[0], to[0], share),
                                   std::lerp(from[1], to[1], share)};
    }
    return rest;
  }

  [[nodiscard]] double area() const {
    double twice = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const Point& next = corners[(i + 1) % size];
      twice += corners[i][0] * next[1] - corners[i][1] * next[0];
    }
    return std::abs(twice) / 2;
  }
};

}  // namespace

double overlap(const Detection& a, const Detection& b) {
  if (a.angle == 0 && b.angle == 0) return corrfilt::overlap(a.box, b.box);
  const Point centre = offset(a, b);
  const Point along = turned({b.box.width / 2, 0}, b.angle - a.angle);
  const Point up = turned({0, b.box.height / 2}, b.angle - a.angle);
  Polygon shared;
  for (const auto& [i, j] : {std::pair(-1, -1), {1, -1}, {1, 1}, {-1, 1}}) {
    shared.corners[shared.size++] = {centre[0] + i * along[0] + j * up[0],
                                     centre[1] + i * along[1] + j * up[1]};
  }
  for (const double sign : {-1, 1})
    shared = shared.cut(0, sign, a.box.width / 2).cut(1, sign, a.box.height / 2);
  const double area = shared.area();
  return std::min(1.0, area / (a.box.width * a.box.height + b.box.width * b.box.height - area));
}

Suppression::Fate Suppression::offer(const Detection& detection, bool near_seam) {
  bool in_doubt = near_seam;
  const auto covers = [&](Index index) {
    const auto& [other, is_kept] = entries_[index];
    const bool overlaps = overlap(other, detection) > max_overlap_ ||
                          (detection.label == other.label && share_centre(other, detection));
    in_doubt = in_doubt || overlaps;
    return overlaps && is_kept;
  };
  const double y = detection.box.y + detection.box.height / 2;
  const double x = detection.box.x + detection.box.width / 2;
  if (grid_.any_near(y, x, covers)) return Fate::dropped;
  grid_.add(y, x, std::ssize(entries_));
  entries_.push_back({detection, !in_doubt});
  return in_doubt ? Fate::undecided : Fate::kept;
}

}  // namespace corrfilt::detector
