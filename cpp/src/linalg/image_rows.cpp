#include "linalg/image_rows.hpp"

#include <limits>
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

/// Grey images of one size as the rows of one view, if each is one line and they lie evenly apart.
std::optional<ImageView> stacked(std::span<const ImageView> images) {
  if (images.size() < 2) return std::nullopt;
  const ImageView& first = images.front();
  const auto offset = [&](const ImageView& image) {
    return reinterpret_cast<std::intptr_t>(image.data) -
           reinterpret_cast<std::intptr_t>(first.data);
  };
  ImageView stack = flattened(first);
  if (stack.rows > 1) return std::nullopt;
  stack.rows = 0;
  stack.row_stride = offset(images[1]);
  for (const ImageView& image : images) {
    if (offset(image) != stack.rows++ * stack.row_stride || image.bands != 1 ||
        image.type != first.type || image.byte_swapped != first.byte_swapped ||
        image.row_stride != first.row_stride || image.column_stride != first.column_stride) {
      return std::nullopt;
    }
  }
  return stack;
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
  if (const std::optional<ImageView> stack = stacked(images)) stack_.emplace(*stack, taken);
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
  if (stack_) return stack_->view(0, image, pixel, count, scratch);
  if (images_[image].type == PixelType::float64) {
    const ImageView lines = flattened(images_[image]);
    if (pixel + count <= lines.columns)
      return RowReader<double>(lines, taken_).view(0, 0, pixel, count, scratch);
  }
  read(image, pixel, count, scratch);
  return scratch;
}

std::optional<ConstMatrix> ImageRows::in_place() const {
  if (!stack_ || !stack_->is_in_place()) return std::nullopt;
  const double* first = view(0, 0, pixels_, nullptr);
  const Index step = view(1, 0, pixels_, nullptr) - first;
  if (step < pixels_ || step > std::numeric_limits<int>::max()) return std::nullopt;
  return ConstMatrix{first, count(), pixels_, step};
}

}  // namespace corrfilt::linalg
