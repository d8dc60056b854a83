#pragma once

#include <cmath>
#include <corrfilt/image.hpp>

#include "core/geometry.hpp"
#include "core/statistics.hpp"

namespace corrfilt {

/// Whether each band has just one value.
inline bool is_flat(const Image<float>& image) {
  for (Index band = 0; band < image.bands(); ++band) {
    const std::span<const float> values(image.row(0, band), area(image.shape()));
    if (std::ranges::adjacent_find(values, std::not_equal_to{}) != values.end()) return false;
  }
  return true;
}

/// Takes each band's mean away and scales the whole to unit length, so that the dot product of two
/// such images is their correlation coefficient. A flat image becomes zero and gives false.
template <Real T>
bool standardize(Image<T>& image) {
  const Index count = area(image.shape());
  for (Index band = 0; band < image.bands(); ++band) {
    T* values = image.row(0, band);
    const T first = values[0];  // Going by way of one pixel makes a flat band exactly zero.
    for (Index i = 0; i < count; ++i) values[i] -= first;
  }
  const T largest = magnitude(image);
  if (largest == 0) return false;
  const T scale = unit_scale(largest);
  for (Index band = 0; band < image.bands(); ++band) {
    T* values = image.row(0, band);
    const auto mean = static_cast<T>(sum(values, count) / static_cast<double>(count));
    for (Index i = 0; i < count; ++i) values[i] = (values[i] - mean) * scale;
  }
  const auto factor = static_cast<T>(1 / std::sqrt(dot(image, image)));
  for (T& value : image.pixels()) value *= factor;
  return true;
}

}  // namespace corrfilt
