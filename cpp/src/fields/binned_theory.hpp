#pragma once

#include "fields/grid.hpp"

namespace corrfilt::fields {

/// The means of cosine_power() over bins of frequencies. They are linear in the correlations, so
/// one table serves all the axes that a fit tries, and none of them needs a transform.
class BinnedTheory {
 public:
  /// The first frequency of each bin, and then the number of samples.
  explicit BinnedTheory(const Extents& edges);

  [[nodiscard]] std::vector<double> operator()(const Axis& axis) const;

 private:
  Index length_;
  Index bins_;
  Index stride_;
  Buffer<double> weights_;  ///< A row for each lag, and a column for each bin.
};

}  // namespace corrfilt::fields
