#pragma once

#include "fields/samples.hpp"

namespace corrfilt::fields {

/// Of all filters that scale each cosine coefficient, applies the one with the least error. `noisy`
/// has a mean of 0 and no gaps, and does not lie in `out`, on which `levels` are undone.
template <Real T>
void apply_wiener_filter(const Samples<T>& noisy, std::span<const Axis> axes, double snr,
                         Levels levels, T* out);

}  // namespace corrfilt::fields
