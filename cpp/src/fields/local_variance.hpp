#pragma once

#include "fields/samples.hpp"

namespace corrfilt::fields {

/// How far a filtered array is from a stationary Gaussian field: 0 if it could be one, up to 1.
/// The gaps of `original` are left out.
template <Real T>
double unevenness(const T* filtered, const Samples<T>& original);

/// Filters `noisy` again, band by band of an undecimated Haar transform, with the variance that
/// the `first` estimate shows around each sample. Writes the point that is a `share` of the way
/// from the first estimate to that one, with `levels` undone. It works in float. Whatever
/// the share, nothing is removed that is too strong for noise.
template <Real T>
void adapt_to_local_variance(const Samples<T>& noisy, const Samples<T>& first,
                             double noise_variance, double share, Levels levels, T* out);

}  // namespace corrfilt::fields
