#pragma once

#include "core/buffer.hpp"
#include "features/kernels.hpp"
#include "image/row_reader.hpp"

namespace corrfilt {

/// How many cells away from its own a pixel can matter.
constexpr Index gradient_halo = surround_radius + 1;

constexpr Index largest_cell = 4096;

/// The side of a cell in the shrunk image.
constexpr Index pool_of(Index cell) {
  if (cell <= largest_pool) return cell;
  return cell % 4 == 0 ? 4 : 3;
}

/// Whether gradients can be pooled in cells of this many pixels. Larger cells than largest_pool
/// come from shrinking the image first.
bool is_gradient_cell(Index cell);

/// The cells that cover an image.
Shape cell_grid(Shape image, Index cell);

/// The number of feature channels that an image of so many channels gives.
Index gradient_channels(Index image_channels, Index cell);

/// About how many nanoseconds one cell's features take on one core.
inline double gradient_cost(Index cell) { return 1 + 0.4 * static_cast<double>(cell * cell); }

/// A part of an image's gradient features. The values do not depend on which part is asked for.
class GradientMap {
 public:
  GradientMap(const RowReader<float>& image, Index cell, const Rect& cells);

  [[nodiscard]] ImageView view() const;

 private:
  void pool_edges(const RowReader<float>& image, const Rect& strip);
  void pool_colours(const RowReader<float>& image, const Rect& strip);
  void normalize(const Rect& strip);
  /// `padded` holds a row with row_padding values of room at each end.
  void blur_across(float* padded, float* out) const;
  void blur_down(Index plane, Index y, float* out);

  /// The features' planes come first. After them come those blurred along the rows: the total edge
  /// strength, and each colour.
  [[nodiscard]] Index start(Index plane, Index y) const {
    return ((y - computed_.top) * planes_ + plane) * stride_;
  }
  float* row(Index plane, Index y) { return &values_[start(plane, y)]; }

  Index cell_;
  Rect wanted_;
  Rect computed_;  ///< The wanted cells and their surrounds.
  Index orientations_;
  Index channels_;
  Index planes_;
  Index stride_;
  Buffer<float> values_;
};

}  // namespace corrfilt
