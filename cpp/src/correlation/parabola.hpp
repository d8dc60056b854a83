#pragma once

#include <algorithm>
#include <cmath>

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

}  // namespace corrfilt
