#pragma once

#include <compare>
#include <corrfilt/classifier.hpp>

#include "correlation/plane_bank.hpp"
#include "features/pooled.hpp"

namespace corrfilt::classifier {

/// ClassifierOptions, with everything decided.
struct Recipe {
  Features features = Features::gradients;
  Index cell = 1;
  double alpha = 1;
  Index clusters = 1;
  double turn = 0;
  bool remove_common = false;

  auto operator<=>(const Recipe&) const = default;

  [[nodiscard]] Index filters_per_cluster() const { return turn > 0 ? 3 : 1; }

  /// The shape of the views of images of this working size.
  [[nodiscard]] Shape plane(Shape pixels) const { return quick_plane(cell_grid(pixels, cell)); }
  [[nodiscard]] Index channels(Index bands) const {
    return is_pooled(features) ? pooled_channels(features, bands, cell) : bands;
  }
};

/// Whether such cells leave more than one, and no more than a plane holds.
inline bool is_usable_cell(Index cell, Shape pixels) {
  const Index longest = std::max(pixels.rows, pixels.columns);
  return is_gradient_cell(cell) && cell < longest && ceil_div(longest, cell) <= longest_plane_side;
}

}  // namespace corrfilt::classifier
