#pragma once

#include <span>

#include "filters/image_spectra.hpp"

namespace corrfilt::filters {

/// The kernel with spectrum H = T^-1 X (X* T^-1 X)^-1 u. Among those whose dot product with each
/// image is its peak value, it has the least H* T H. `penalty` is the diagonal T, bin by bin; where
/// it is zero to rounding, so is H. `peaks` holds one value for all images, or one for each.
Image<double> solve_constrained(ImageSpectra images, std::span<const double> penalty,
                                std::span<const double> peaks);

}  // namespace corrfilt::filters
