#pragma once

#include <algorithm>
#include <cmath>
#include <corrfilt/peaks.hpp>

#include "core/geometry.hpp"

namespace corrfilt {

struct Vertex {
  double offset = 0;  ///< From the middle sample, within half a step.
  double rise = 0;    ///< Above the middle sample.
};

/// The top of the parabola through three samples. Without a top, or a finite sample, the middle.
inline Vertex parabola_top(double before, double middle, double after) {
  const double bend = 2 * middle - before - after;
  if (!(bend > 0) || std::isinf(bend)) return {};
  const double slope = (after - before) / 2;
  const double offset = std::clamp(slope / bend, -0.5, 0.5);
  return {offset, offset * (slope - bend * offset / 2)};
}

/// The top of the peak at (row, column) of a circular correlation, as a shift either way.
template <class Values>
Peak circular_peak(Shape plane, Index row, Index column, const Values& at) {
  const auto value = [&](Index down, Index across) {
    return at(wrap(row + down, plane.rows), wrap(column + across, plane.columns));
  };
  return {static_cast<double>(signed_place(row, plane.rows)) +
              parabola_top(value(-1, 0), value(0, 0), value(1, 0)).offset,
          static_cast<double>(signed_place(column, plane.columns)) +
              parabola_top(value(0, -1), value(0, 0), value(0, 1)).offset,
          value(0, 0)};
}

}  // namespace corrfilt
