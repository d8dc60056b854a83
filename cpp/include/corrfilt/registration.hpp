#pragma once

#include <corrfilt/image.hpp>

namespace corrfilt {

/// A displacement, in pixels.
struct Shift {
  double rows = 0;
  double columns = 0;
};

struct Registration {
  Shift shift;  ///< What the reference shows at p, the moving image shows at p + shift.
  /// How well the phases of the overlapping parts agree with that shift: 1 for a shifted copy, near
  /// 0 for unrelated images, and 0 if either is flat.
  double quality = 0;
};

/// Phase correlation of two finite images of one shape, to a fraction of a pixel. It finds shifts
/// of less than half of each side. Colour becomes luminance. (`register` is a keyword in C++.)
Registration register_images(const ImageView& reference, const ImageView& moving);

}  // namespace corrfilt
