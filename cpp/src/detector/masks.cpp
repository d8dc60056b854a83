#include "detector/masks.hpp"

#include "detector/model.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

constexpr double least_inner_share = 0.3;
constexpr Index largest_square = 8;
constexpr double least_squared_area = 300;
constexpr double least_squared_share = 0.75;
/// A cell counts as wholly or not at all covered within this share, which allows for rounding.
constexpr float slack = 1e-3F;

Image<float> at_least(Image<float> values, float least) {
  for (float& value : values.pixels()) value = value >= least ? 1 : 0;
  return values;
}

Image<float> eroded(Image<float> mask) {
  for (const auto& [down, across] : {std::pair<Index, Index>(0, 1), {0, -1}, {1, 0}, {-1, 0}}) {
    const Image<float> moved = copy_of(mask, whole(mask.shape()).moved(down, across));
    std::ranges::transform(mask.pixels(), moved.pixels(), mask.pixels().begin(), std::multiplies{});
  }
  return mask;
}

Image<float> coverage(const Image<float>& mask, Index factor) {
  return shrink({mask, Bands::separate}, factor,
                whole({mask.rows() / factor, mask.columns() / factor}));
}

/// A scan's time grows with the corners of the outline, so it is made of squares if that costs
/// little of the inside.
Image<float> with_fewer_corners(Image<float> mask) {
  const double all = masked_area(mask, mask.shape());
  for (Index side = largest_square; side > 1 && all >= least_squared_area; --side) {
    const Rect squares = whole({ceil_div(mask.rows(), side), ceil_div(mask.columns(), side)});
    const Image<float> coarse = at_least(shrink({mask, Bands::separate}, side, squares), 1 - slack);
    Image<float> kept(mask.shape());
    for (Index y = 0; y < mask.rows(); ++y) {
      for (Index x = 0; x < mask.columns(); ++x) kept(y, x) = coarse(y / side, x / side);
    }
    if (masked_area(kept, kept.shape()) >= least_squared_share * all) return kept;
  }
  return mask;
}

}  // namespace

Image<float> as_mask(Image<float> weights) {
  const auto [least, greatest] = std::ranges::minmax(weights.pixels());
  return least >= greatest / 2 ? Image<float>() : at_least(std::move(weights), greatest / 2);
}

double masked_area(const Image<float>& mask, Shape shape) {
  return is_mask(mask) ? sum(mask.row(0), area(shape)) : static_cast<double>(area(shape));
}

Rect extent_of(const Image<float>& mask, Shape shape) {
  if (!is_mask(mask)) return whole(shape);
  Shape first = shape;
  Shape end;
  for (Index y = 0; y < shape.rows; ++y) {
    for (Index x = 0; x < shape.columns; ++x) {
      if (mask(y, x) == 0) continue;
      first = {std::min(first.rows, y), std::min(first.columns, x)};
      end = {y + 1, std::max(end.columns, x + 1)};
    }
  }
  return {first.rows, first.columns, end.rows - first.rows, end.columns - first.columns};
}

Image<float> mask_part(const Image<float>& mask, const Rect& part) {
  return is_mask(mask) ? copy_of(mask, part) : mask;
}

Image<float> shrunk_mask(const Image<float>& mask, Index factor) {
  return is_mask(mask) ? at_least(coverage(mask, factor), slack) : mask;
}

Image<float> inner_mask(const Image<float>& mask, Index margin, Index factor) {
  if (!is_mask(mask)) return mask;
  Image<float> inner = at_least(coverage(mask, factor), 1 - slack);
  const double least = least_inner_share * masked_area(inner, inner.shape());
  for (Index step = 0; step < margin; ++step) {
    Image<float> less = eroded(inner);
    if (masked_area(less, less.shape()) < least) break;
    inner = std::move(less);
  }
  return inner;
}

Image<float> window_mask(const Image<float>& mask, Features features, Index cell) {
  if (!is_mask(mask)) return mask;
  const Shape cells = Pattern::window_cells(features, mask.shape(), cell);
  const Shape margin = Pattern::window_margin(cells, cell, mask.shape());
  const Rect window = {-margin.rows, -margin.columns, cells.rows * cell, cells.columns * cell};
  if (features != Features::intensity) return shrunk_mask(copy_of(mask, window), cell);
  // The object may lie half a cell off the grid.
  return with_fewer_corners(inner_mask(copy_of(inner_mask(mask, 1 + cell / 2), window), 0, cell));
}

bool standardize(Image<float>& image, const Image<float>& mask) {
  if (!is_mask(mask)) return corrfilt::standardize(image);
  const Index count = area(mask.shape());
  const float* weights = mask.row(0);
  const Index first = std::max_element(weights, weights + count) - weights;
  const double inside = std::max(sum(weights, count), 1.0);
  for (Index band = 0; band < image.bands(); ++band) {
    float* values = image.row(0, band);
    const float level = values[first];  // Going by way of one pixel makes a flat band exactly zero.
    for (Index i = 0; i < count; ++i) values[i] = weights[i] > 0 ? values[i] - level : 0;
    const auto mean = static_cast<float>(sum(values, count) / inside);
    for (Index i = 0; i < count; ++i) values[i] -= weights[i] * mean;
  }
  const double length = std::sqrt(dot(image, image));
  if (length == 0) return false;
  for (float& value : image.pixels()) value = static_cast<float>(value / length);
  return true;
}

double energy_on(const Image<float>& image, const Image<float>& mask) {
  Image<float> part = image;
  return standardize(part, mask) ? std::pow(dot(part, image), 2) : 0;
}

Image<float> both_masks(Image<float> seen, const Image<float>& mask) {
  if (!is_mask(seen)) return mask;
  for (std::size_t i = 0; i < mask.pixels().size(); ++i) seen.pixels()[i] *= mask.pixels()[i];
  return seen;
}

}  // namespace corrfilt::detector
