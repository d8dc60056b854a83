#pragma once

#include "fields/grid.hpp"

namespace corrfilt::fields {

/// Replaces each NaN by a smooth continuation of the samples around it. There must be one. Returns
/// the share of the array that is data, or within a few samples of it.
template <Real T>
double fill_gaps(T* values, const Extents& shape);

}  // namespace corrfilt::fields
