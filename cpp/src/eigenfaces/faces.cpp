#include "eigenfaces/faces.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"

namespace corrfilt::eigenfaces {
namespace {

/// Sums of their squares must stay within a double.
constexpr double largest_value = 1e100;

/// One long row is quicker to read, if that is how the pixels lie.
ImageView flattened(ImageView view) {
  if (view.row_stride == view.columns * view.column_stride) {
    view.columns *= std::exchange(view.rows, 1);
  }
  return view;
}

}  // namespace

Faces::Faces(std::span<const ImageView> images, const FaceSpace& space,
             const EigenfacesOptions& options)
    : space_(&space),
      bands_(options.color ? Bands::separate : Bands::luminance),
      normalize_(options.normalize),
      pixels_(area(space.size) * space.bands),
      tones_(images.size()) {
  views_.reserve(images.size());
  for (const ImageView& image : images) {
    const Index number = count();
    if (image.empty() || image.data == nullptr) require_pixels(image, text("image ", number));
    require(image.shape() == space.size, "image ", number, " is ", image.shape(), " but must be ",
            space.size, ", as eigenfaces need all images at one size");
    require(!options.color || image.bands == space.bands, "image ", number, " has ", image.bands,
            " bands but must have the ", space.bands, " of this colour model");
    views_.push_back(flattened(image));
  }
  parallel_for(count(), 0.3 * static_cast<double>(count() * pixels_), [&](Index i) {
    if (normalize_ || views_[i].type >= PixelType::float16) tones_[i] = measure(i);
  });
}

Tone Faces::measure(Index image) const {
  constexpr Index span = 2048;
  Buffer<double> buffer(span);
  double* values = buffer.data();
  // Going by way of one pixel makes a flat image exactly zero.
  double origin = 0;
  read_raw(image, 0, 1, &origin);
  double mean = 0;
  double square = 0;
  for (Index first = 0; first < pixels_; first += span) {
    const Index count = std::min(span, pixels_ - first);
    read_raw(image, first, count, values);
#pragma omp simd reduction(+ : mean, square) simdlen(8)
    for (Index i = 0; i < count; ++i) {
      mean += values[i] - origin;
      square += (values[i] - origin) * (values[i] - origin);
    }
  }
  mean /= static_cast<double>(pixels_);
  square /= static_cast<double>(pixels_);
  require(std::abs(origin) + std::sqrt(square) < largest_value, "image ", image,
          " holds NaN, infinity or a no-data marker but must be finite");
  return {origin + mean, std::sqrt(std::max(square - mean * mean, 0.0))};
}

double Faces::gain(Index image) const {
  if (!normalize_) return 1;
  return tones_[image].contrast > 0 ? space_->contrast / tones_[image].contrast : 0;
}

double Faces::rounding_scale() const {
  double largest = 0;
  for (Index i = 0; i < count() && normalize_; ++i)
    largest = std::max(largest, 1e-6 * gain(i) * std::abs(tones_[i].brightness) + space_->contrast);
  return largest * largest * static_cast<double>(pixels_);
}

bool Faces::are_bytes() const {
  return std::ranges::all_of(views_, [&](const ImageView& view) {
    return view.type == PixelType::uint8 && (view.bands == 1 || bands_ == Bands::separate);
  });
}

void Faces::read(Index image, Index pixel, const double* origin, Matrix out) const {
  for (Index i = 0; i < out.rows; ++i) {
    double* row = out.row(i);
    read_raw(image + i, pixel, out.columns, row);
    const double own = normalize_ ? tones_[image + i].brightness : 0;
    const double factor = gain(image + i);
    const double common = space_->brightness;
    for (Index j = 0; j < out.columns; ++j)
      row[j] = (row[j] - own) * factor + common - origin[pixel + j];
  }
}

Image<double> Faces::first() const {
  Image<double> image({1, pixels_});
  read(0, 0, std::vector<double>(pixels_).data(), matrix_of(image));
  return image;
}

template <Real T>
void Faces::read_raw(Index image, Index pixel, Index count, T* out) const {
  const ImageView& view = views_[image];
  const RowReader<T> reader(view, bands_);
  for (Index line = pixel / view.columns, x = pixel % view.columns; count > 0; ++line, x = 0) {
    const Index length = std::min(count, view.columns - x);
    reader.read(line / view.rows, line % view.rows, x, length, out);
    out += length;
    count -= length;
  }
}

template void Faces::read_raw(Index, Index, Index, float*) const;
template void Faces::read_raw(Index, Index, Index, double*) const;

}  // namespace corrfilt::eigenfaces
