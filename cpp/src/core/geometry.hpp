#pragma once

#include <algorithm>
#include <corrfilt/image.hpp>

namespace corrfilt {

/// A rectangle of whole pixels, cells or positions.
struct Rect {
  Index top = 0;
  Index left = 0;
  Index rows = 0;
  Index columns = 0;

  [[nodiscard]] Index bottom() const { return top + rows; }
  [[nodiscard]] Index right() const { return left + columns; }
  [[nodiscard]] Shape shape() const { return {rows, columns}; }
  [[nodiscard]] bool empty() const { return rows <= 0 || columns <= 0; }
  [[nodiscard]] Rect grown(Index margin) const {
    return {top - margin, left - margin, rows + 2 * margin, columns + 2 * margin};
  }
  [[nodiscard]] Rect moved(Index down, Index across) const {
    return {top + down, left + across, rows, columns};
  }
  bool operator==(const Rect&) const = default;
};

inline Rect whole(Shape shape) { return {0, 0, shape.rows, shape.columns}; }
inline Index area(Shape shape) { return shape.rows * shape.columns; }
inline bool fits(Shape inner, Shape outer) {
  return inner.rows <= outer.rows && inner.columns <= outer.columns;
}

inline Rect intersection(const Rect& a, const Rect& b) {
  const Index top = std::max(a.top, b.top);
  const Index left = std::max(a.left, b.left);
  return {top, left, std::max<Index>(0, std::min(a.bottom(), b.bottom()) - top),
          std::max<Index>(0, std::min(a.right(), b.right()) - left)};
}

/// The pixels that windows cover when their corners range over `positions`.
inline Rect covered(const Rect& positions, Shape window) {
  return {positions.top, positions.left, positions.rows + window.rows - 1,
          positions.columns + window.columns - 1};
}

inline ImageView crop(const ImageView& image, const Rect& part) {
  return image.crop(part.top, part.left, part.rows, part.columns);
}

constexpr double real(Index count) { return static_cast<double>(count); }
constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
/// The remainder, from 0 up for negative values too.
constexpr Index wrap(Index value, Index period) { return (value % period + period) % period; }
/// A place on a circle of so many, as a step from 0 that goes less than half way round.
constexpr Index signed_place(Index place, Index period) {
  return 2 * place < period ? place : place - period;
}
constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

/// Cuts a rectangle into pieces of one shape, row by row. The last ones may be smaller.
class Partition {
 public:
  Partition(const Rect& region, Shape piece)
      : region_(region), piece_(piece), across_(ceil_div(region.columns, piece.columns)) {}

  /// As few pieces as `largest` allows, all of nearly the same shape.
  static Partition even(const Rect& region, Shape largest) {
    const auto side = [](Index length, Index most) {
      return length > 0 ? ceil_div(length, ceil_div(length, most)) : 1;
    };
    return {region, {side(region.rows, largest.rows), side(region.columns, largest.columns)}};
  }

  [[nodiscard]] Index size() const {
    return region_.empty() ? 0 : across_ * ceil_div(region_.rows, piece_.rows);
  }
  Rect operator[](Index index) const {
    return intersection(
        region_, {region_.top + index / across_ * piece_.rows,
                  region_.left + index % across_ * piece_.columns, piece_.rows, piece_.columns});
  }

 private:
  Rect region_;
  Shape piece_;
  Index across_;
};

/// The area that two boxes share, over the area that they cover.
inline double overlap(const Box& a, const Box& b) {
  const double width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
  const double height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
  if (width <= 0 || height <= 0) return 0;
  return std::min(1.0, width * height / (a.width * a.height + b.width * b.height - width * height));
}

}  // namespace corrfilt
