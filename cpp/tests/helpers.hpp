#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <corrfilt/corrfilt.hpp>
#include <random>

namespace corrfilt::test {

/// Whole numbers from 0 to 255.
template <class T>
Image<T> noise(Shape shape, unsigned seed, Index bands = 1) {
  std::mt19937 random(seed);
  Image<T> image(shape, bands);
  std::ranges::generate(image.pixels(), [&] { return static_cast<T>(random() % 256); });
  return image;
}

template <class T>
bool same_pixels(const Image<T>& a, const Image<T>& b) {
  return a.shape() == b.shape() && std::ranges::equal(a.pixels(), b.pixels());
}

}  // namespace corrfilt::test
