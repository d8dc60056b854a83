#include "features/pooled.hpp"

#include "core/errors.hpp"

namespace corrfilt {
namespace {

Image<float> all_features(Features features, const ImageView& image, Index cell, Bands bands) {
  require_pixels(image, "image");
  require(is_gradient_cell(cell), "cell is ", cell,
          " but must be 1, 2, or a multiple of 3 or 4 up to ", largest_cell);
  const Rect cells = whole(cell_grid(image.shape(), cell));
  return copy_of(PooledMap(features, contrast_reader(image, bands), cell, cells).view());
}

}  // namespace

Index pooled_channels(Features features, Index image_channels, Index cell) {
  return features == Features::pulse ? pulse_channels(image_channels, cell)
                                     : gradient_channels(image_channels, cell);
}

Index pooled_halo(Features features, Index cell) {
  return features == Features::pulse ? pulse_halo(cell) : gradient_halo;
}

double pooled_cost(Features features, Index cell) {
  return features == Features::pulse ? pulse_cost(cell) : gradient_cost(cell);
}

PooledMap::PooledMap(Features features, const RowReader<float>& image, Index cell,
                     const Rect& cells) {
  if (features == Features::pulse) {
    map_ = pulse_map(image, cell, cells);
  } else {
    map_.emplace<GradientMap>(image, cell, cells);
  }
}

ImageView PooledMap::view() const {
  return std::visit([](const auto& map) { return map.view(); }, map_);
}

Image<float> gradient_features(const ImageView& image, Index cell, Bands bands) {
  return all_features(Features::gradients, image, cell, bands);
}

Image<float> pulse_features(const ImageView& image, Index cell, Bands bands) {
  return all_features(Features::pulse, image, cell, bands);
}

}  // namespace corrfilt
