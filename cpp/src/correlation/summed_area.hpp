#pragma once

#include "core/geometry.hpp"

namespace corrfilt {

/// The sums of some planes over any rectangle, each at once.
template <class Sum>
class SummedArea {
 public:
  /// `value` takes a row, a column and a plane.
  template <class Value>
  SummedArea(Shape shape, Index planes, Value value)
      : above_left_({shape.rows + 1, shape.columns + 1}, planes, 0) {
    for (Index plane = 0; plane < planes; ++plane) {
      for (Index y = 0; y < shape.rows; ++y) {
        const Sum* above = above_left_.row(y, plane);
        Sum* row = above_left_.row(y + 1, plane);
        Sum in_row = 0;
        for (Index x = 0; x < shape.columns; ++x) {
          in_row += static_cast<Sum>(value(y, x, plane));
          row[x + 1] = above[x + 1] + in_row;
        }
      }
    }
  }

  [[nodiscard]] Shape shape() const { return {above_left_.rows() - 1, above_left_.columns() - 1}; }
  [[nodiscard]] Index planes() const { return above_left_.bands(); }

  /// Element x is the sum over all that lies above row `y` and left of column x.
  [[nodiscard]] const Sum* above_left(Index y, Index plane) const {
    return above_left_.row(y, plane);
  }

  [[nodiscard]] Sum over(const Rect& part, Index plane = 0) const {
    if (part.empty()) return 0;
    const Sum* top = above_left(part.top, plane);
    const Sum* bottom = above_left(part.bottom(), plane);
    return bottom[part.right()] - bottom[part.left] - top[part.right()] + top[part.left];
  }

 private:
  Image<Sum> above_left_;
};

}  // namespace corrfilt
