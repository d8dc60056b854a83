#pragma once

#include "fields/samples.hpp"

namespace corrfilt::fields {

/// The squared cosine coefficients of blocks of an array, averaged over cells of frequencies.
struct BinnedPower {
  /// For each axis, the first frequency of each bin, and then the blocks' length.
  std::vector<Extents> edges;
  std::vector<double> means;   ///< For each cell: one bin of each axis, the last varying fastest.
  std::vector<double> counts;  ///< Of the coefficients in each.
};

/// `samples` has a mean of 0 and no gaps.
template <Real T>
BinnedPower binned_power(const Samples<T>& samples);

}  // namespace corrfilt::fields
