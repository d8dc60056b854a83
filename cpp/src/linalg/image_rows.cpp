#include "linalg/image_rows.hpp"

#include <utility>

#include "core/errors.hpp"

namespace corrfilt::linalg {
namespace {

/// One long line is quicker to read, if that is how the pixels lie.
ImageView flattened(ImageView view) {
  if (view.row_stride == view.columns * view.column_stride)
    view.columns *= std::exchange(view.rows, 1);
  return view;
}

}  // namespace

ImageRows::ImageRows(std::span<const ImageView> images, Shape size, Index bands, Bands taken,
                     const char* name)
    : images_(images), taken_(taken), pixels_(area(size) * bands) {
  for (Index i = 0; i < count(); ++i) {
    const ImageView& image = images[i];
    if (image.empty() || image.data == nullptr) require_pixels(image, text(name, " ", i));
    require(image.shape() == size, name, " ", i, " is ", image.shape(), " but must be ", size,
            ", as this model needs all at one size");
    require(taken == Bands::luminance || image.bands == bands, name, " ", i, " has ", image.bands,
            " bands but must have the ", bands, " of this colour model");
  }
}

bool ImageRows::are_bytes() const {
  return std::ranges::all_of(images_, [&](const ImageView& image) {
    return image.type == PixelType::uint8 && (image.bands == 1 || taken_ == Bands::separate);
  });
}

template <Real T>
void ImageRows::read(Index image, Index pixel, Index count, T* out) const {
  const ImageView lines = flattened(images_[image]);
  const RowReader<T> reader(lines, taken_);
  Index band = pixel / lines.columns / lines.rows;
  Index y = pixel / lines.columns % lines.rows;
  for (Index x = pixel % lines.columns; count > 0; x = 0) {
    const Index length = std::min(count, lines.columns - x);
    reader.read(band, y, x, length, out);
    out += length;
    count -= length;
    if (++y < lines.rows) continue;
    y = 0;
    ++band;
  }
}

template void ImageRows::read(Index, Index, Index, float*) const;
template void ImageRows::read(Index, Index, Index, double*) const;

const double* ImageRows::view(Index image, Index pixel, Index count, double* scratch) const {
  if (images_[image].type == PixelType::float64) {
    const ImageView lines = flattened(images_[image]);
    if (pixel + count <= lines.columns)
      return RowReader<double>(lines, taken_).view(0, 0, pixel, count, scratch);
  }
  read(image, pixel, count, scratch);
  return scratch;
}

}  // namespace corrfilt::linalg
