#pragma once

#include <span>

#include "eigenfaces/faces.hpp"

namespace corrfilt::eigenfaces {

/// The dot products of images, less their mean or that of some.
struct Gram {
  Image<double> products;
  /// The largest square that went into them, whose rounding they hold.
  double rounding_scale = 0;
};

Gram gram_of(const Faces& faces);

/// Takes the mean of the `members` from every image.
void centre(Image<double>& products, std::span<const Index> members);

/// So many pixels of every image stay in a core's cache.
Index pixels_at_once(const Faces& faces);

}  // namespace corrfilt::eigenfaces
