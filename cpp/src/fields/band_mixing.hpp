#pragma once

#include "fields/grid.hpp"

namespace corrfilt::fields {

/// Principal components of bands that are scaled to equal noise. The noise stays white and
/// independent in them, and the signal gathers in the first few.
struct BandMixing {
  Image<double> to_components;  ///< A row for each component.
  Image<double> to_bands;
  double noise_variance = 0;  ///< In each component.
};

/// The variance of the part of each band's finest_details() that the others do not share.
std::vector<double> unshared_noise(const std::vector<std::vector<double>>& details);

// `bands` point to arrays of one size, with means of 0 and no gaps.

template <Real T>
BandMixing decorrelation(std::span<T* const> bands, Index size, std::span<const double> noise);

/// Replaces each sample's bands by `matrix` times them.
template <Real T>
void mix(const Image<double>& matrix, std::span<T* const> bands, Index size);

}  // namespace corrfilt::fields
