#pragma once

#include <corrfilt/features.hpp>
#include <variant>

#include "features/gradients.hpp"
#include "features/pulses.hpp"

// Pooled features have several channels for each cell, a scale of their own and a halo. Models
// reach every such kind through this file. All kinds take the cells of is_gradient_cell().

namespace corrfilt {

constexpr bool is_pooled(Features features) {
  return features == Features::gradients || features == Features::pulse;
}

/// The number of feature channels that an image of so many channels gives.
Index pooled_channels(Features features, Index image_channels, Index cell);

/// How many cells away from its own a pixel can matter.
Index pooled_halo(Features features, Index cell);

/// About how many nanoseconds one cell's features take on one core, for each of an image's
/// channels.
double pooled_cost(Features features, Index cell);

/// A part of an image's pooled features. The values do not depend on which part is asked for.
class PooledMap {
 public:
  PooledMap(Features features, const RowReader<float>& image, Index cell, const Rect& cells);

  [[nodiscard]] ImageView view() const;

 private:
  std::variant<Image<float>, GradientMap> map_;
};

}  // namespace corrfilt
