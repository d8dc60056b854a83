#pragma once

#include <cmath>
#include <corrfilt/image.hpp>
#include <numbers>

namespace corrfilt {

/// Weights that fall from 1 in the middle towards 0 outside: half a sine each way, to a power.
inline Image<float> sine_taper(Shape shape, double power) {
  const auto fade = [power](Index place, Index side) {
    const double angle =
        std::numbers::pi * (static_cast<double>(place) + 0.5) / static_cast<double>(side);
    return static_cast<float>(std::pow(std::sin(angle), power));
  };
  Image<float> taper(shape);
  for (Index x = 0; x < shape.columns; ++x) taper(0, x) = fade(x, shape.columns);
  for (Index y = shape.rows - 1; y >= 0; --y) {
    const float down = fade(y, shape.rows);
    for (Index x = 0; x < shape.columns; ++x) taper(y, x) = down * taper(0, x);
  }
  return taper;
}

inline void apply_taper(const Image<float>& taper, Image<float>& image) {
  for (Index band = 0; band < image.bands(); ++band) {
    float* values = image.row(0, band);
    for (std::size_t i = 0; i < taper.pixels().size(); ++i) values[i] *= taper.pixels()[i];
  }
}

}  // namespace corrfilt
