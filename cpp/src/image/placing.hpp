#pragma once

#include <corrfilt/image.hpp>

#include "core/geometry.hpp"

namespace corrfilt {

/// Where `inner` lies when both have their pixel (rows / 2, columns / 2) in one place.
inline Rect centred(Shape inner, Shape outer) {
  return whole(inner).moved(outer.rows / 2 - inner.rows / 2, outer.columns / 2 - inner.columns / 2);
}

/// The image cut, or padded with zeros, about that pixel.
template <Real T>
Image<T> recentred(const Image<T>& image, Shape shape) {
  Image<T> result(shape, image.bands(), 0);
  const Rect place = centred(image.shape(), shape);
  const Rect shared = intersection(place, whole(shape));
  for (Index band = 0; band < image.bands(); ++band) {
    for (Index y = shared.top; y < shared.bottom(); ++y) {
      std::copy_n(&image(y - place.top, shared.left - place.left, band), shared.columns,
                  &result(y, shared.left, band));
    }
  }
  return result;
}

/// The image moved down and across. What leaves at one edge comes in at the other.
template <Real T>
Image<T> rolled(const Image<T>& image, Index down, Index across) {
  Image<T> result(image.shape(), image.bands());
  for (Index band = 0; band < image.bands(); ++band) {
    for (Index y = 0; y < image.rows(); ++y) {
      const T* row = image.row(y, band);
      std::rotate_copy(row, row + wrap(-across, image.columns()), row + image.columns(),
                       result.row(wrap(y + down, image.rows()), band));
    }
  }
  return result;
}

/// Both have one band, and `rows` is empty or as wide as `more`.
inline void append_rows(Image<double>& rows, const Image<double>& more) {
  Image<double> all({rows.rows() + more.rows(), more.columns()});
  std::ranges::copy(more.pixels(), std::ranges::copy(rows.pixels(), all.pixels().begin()).out);
  rows = std::move(all);
}

}  // namespace corrfilt
