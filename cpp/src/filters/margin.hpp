#pragma once

#include <corrfilt/image.hpp>
#include <vector>

namespace corrfilt::filters {

struct Margin {
  std::vector<double> weights;  ///< Positive for targets, negative for the others, or zero.
  double bias = 0;
};

/// The support vector machine on a Gram matrix that is given on and below its diagonal.
Margin widest_margin(Image<double> gram, const std::vector<bool>& is_target, double cost);

}  // namespace corrfilt::filters
