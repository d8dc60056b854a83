#include "detector/scan/suppression.hpp"

#include <array>

namespace corrfilt::detector {
namespace {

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

  /// The part where sign * point.*axis <= limit.
  [[nodiscard]] Polygon cut(double Point::* axis, double sign, double limit) const {
    Polygon rest;
    for (std::size_t i = 0; i < size; ++i) {
      const Point& from = corners[i];
      const Point& to = corners[(i + 1) % size];
      const double before = limit - sign * (from.*axis);
      const double after = limit - sign * (to.*axis);
      if (before >= 0) rest.corners[rest.size++] = from;
      if ((before >= 0) == (after >= 0)) continue;
      const double share = before / (before - after);
      rest.corners[rest.size++] = {std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)};
    }
    return rest;
  }

  [[nodiscard]] double area() const {
    double twice = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const Point& next = corners[(i + 1) % size];
      twice += corners[i].x * next.y - corners[i].y * next.x;
    }
    return std::abs(twice) / 2;
  }
};

}  // namespace

Point centre_of(const Box& box) { return {box.x + box.width / 2, box.y + box.height / 2}; }

Point offset(const Detection& a, const Detection& b) {
  const Point apart = {centre_of(b.box).x - centre_of(a.box).x,
                       centre_of(b.box).y - centre_of(a.box).y};
  return a.angle == 0 ? apart : Pose{{}, -a.angle}.to_image(apart);
}

double overlap(const Detection& a, const Detection& b) {
  if (a.angle == 0 && b.angle == 0) return corrfilt::overlap(a.box, b.box);
  const Pose pose = {offset(a, b), b.angle - a.angle};
  if (std::hypot(pose.origin.x, pose.origin.y) >
      (a.box.width + a.box.height + b.box.width + b.box.height) / 2)
    return 0;
  // No loop over the signs: GCC 12 vectorises that wrongly, and every overlap is then 0.
  const auto corner = [&](double across, double down) {
    return pose.to_image({across * b.box.width / 2, down * b.box.height / 2});
  };
  Polygon shared = {{corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1)}, 4};
  for (const double sign : {-1, 1})
    shared = shared.cut(&Point::x, sign, a.box.width / 2).cut(&Point::y, sign, a.box.height / 2);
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
  const auto [x, y] = centre_of(detection.box);
  if (grid_.any_near(y, x, covers)) return Fate::dropped;
  grid_.add(y, x, std::ssize(entries_));
  entries_.push_back({detection, !in_doubt});
  return in_doubt ? Fate::undecided : Fate::kept;
}

}  // namespace corrfilt::detector
