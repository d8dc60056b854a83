#pragma once

#include "fields/grid.hpp"

namespace corrfilt::fields {

/// Replaces each NaN by a smooth continuation of the samples around it. There must be one. Returns
/// the share of the array that is data, or within a few samples of it. `turns` lists the axes in
/// the order in which they are halved.
template <Real T>
double fill_gaps(T* values, const Extents& shape, const Extents& turns);

}  // namespace corrfilt::fields
