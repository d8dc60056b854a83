#pragma once

#include <corrfilt/image.hpp>

namespace corrfilt {

/// match_template() with a weight for each pixel of the pattern. The windows' sums are correlations
/// too, and their difference cancels, so this computes in double whatever T is.
template <Real T>
void match_masked(const ImageView& image, const ImageView& pattern, const ImageView& mask,
                  Bands bands, T* out);

}  // namespace corrfilt
