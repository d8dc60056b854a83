#include "eigenfaces/faces.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "linalg/row_kernels.hpp"

namespace corrfilt::eigenfaces {
namespace {

/// Sums of their squares must stay within a double.
constexpr double largest_value = 1e100;

}  // namespace

Faces::Faces(std::span<const ImageView> images, const FaceSpace& space,
             const EigenfacesOptions& options)
    : space_(&space),
      normalize_(options.normalize),
      raw_(images, space.size, space.bands, options.color ? Bands::separate : Bands::luminance,
           "image"),
      tones_(normalize_ ? images.size() : 0) {
  constexpr Index pixels_per_task = 20000;
  const Partition tasks({0, 0, std::ssize(tones_), 1}, {ceil_div(pixels_per_task, pixels()), 1});
  parallel_for(tasks.size(), 0.2 * static_cast<double>(count() * pixels()), [&](Index index) {
    const Rect task = tasks[index];
    for (Index i = task.top; i < task.bottom(); ++i) tones_[i] = measure(i);
  });
}

Tone Faces::measure(Index image) const {
  constexpr Index span = 2048;
  alignas(64) double scratch[span];
  // Going by way of one pixel makes a flat image exactly zero.
  double origin = 0;
  double mean = 0;
  double square = 0;
  for (Index first = 0; first < pixels(); first += span) {
    const Index count = std::min(span, pixels() - first);
    const double* values = raw_.view(image, first, count, scratch);
    if (first == 0) origin = values[0];
    const linalg::Moments part = kernels<linalg::RowKernels>().moments(values, origin, count);
    mean += part.sum;
    square += part.square;
  }
  mean /= static_cast<double>(pixels());
  square /= static_cast<double>(pixels());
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
  return largest * largest * static_cast<double>(pixels());
}

void Faces::read(Index image, Index pixel, const double* origin, Matrix out,
                 double* squares) const {
  for (Index i = 0; i < out.rows; ++i) {
    const double own = normalize_ ? tones_[image + i].brightness : 0;
    const double square = kernels<linalg::RowKernels>().centre(
        raw_.view(image + i, pixel, out.columns, out.row(i)),
        {own, gain(image + i), space_->brightness}, origin + pixel, out.columns, out.row(i));
    if (squares != nullptr) squares[i] += square;
  }
}

Image<double> Faces::first() const {
  Image<double> image({1, pixels()});
  read(0, 0, std::vector<double>(pixels()).data(), matrix_of(image));
  return image;
}

void Faces::require_finite(double square) const {
  if (square < largest_value) return;
  for (Index i = 0; i < count(); ++i) static_cast<void>(measure(i));
}

}  // namespace corrfilt::eigenfaces
