#include "filters/image_spectra.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::filters {
namespace {

constexpr Index most_plane_pixels = Index{1} << 28;

Shape checked_plane(std::span<const ImageView> images, std::optional<Shape> plane) {
  require(!images.empty(), "images is empty but must hold at least one image");
  const Shape shape = images.front().shape();
  for (std::size_t i = 0; i < images.size(); ++i) {
    if (images[i].empty() || images[i].data == nullptr)
      require_pixels(images[i], text("image ", i));
    require(images[i].shape() == shape, "image ", i, " is ", images[i].shape(), " but must be ",
            shape, " like the first");
  }
  const Shape padded = plane.value_or(shape);
  require(fits(shape, padded), "the filter's shape is ", padded,
          " but must be at least the images' ", shape);
  require(padded.rows <= most_plane_pixels / padded.columns, "the filter's shape is ", padded,
          " but must have at most ", most_plane_pixels, " pixels");
  return padded;
}

}  // namespace

ImageSpectra::ImageSpectra(std::span<const ImageView> images, std::optional<Shape> plane)
    : transform_(checked_plane(images, plane)),
      size_(std::ssize(images)),
      values_(size_ * transform_.stride()),
      mean_power_(transform_.bins()) {
  const Shape padded = transform_.shape();
  const Shape shape = images.front().shape();
  const Index corner =
      (padded.rows / 2 - shape.rows / 2) * padded.columns + padded.columns / 2 - shape.columns / 2;
  const Index bins = transform_.bins();

  // Each group sums its powers while its spectra are in cache. Fixed groups fix the rounding.
  const Index groups = std::min<Index>(ceil_div(size_, 3), 16);
  Buffer<double> powers(groups * bins);
  parallel_for(groups, 2.0 * static_cast<double>(size_ * area(padded)), [&](Index group) {
    Buffer<double> pixels(area(padded), 0);
    double* power = &powers[group * bins];
    std::fill_n(power, bins, 0.0);
    for (Index i = group * size_ / groups; i < (group + 1) * size_ / groups; ++i) {
      const RowReader<double> reader(images[i], Bands::luminance);
      for (Index y = 0; y < shape.rows; ++y) {
        reader.read(0, y, 0, shape.columns, &pixels[corner + y * padded.columns]);
      }
      Complex* spectrum = (*this)[i];
      transform_.forward(pixels.data(), spectrum);
      require(std::isfinite(spectrum[0].real()), "image ", i,
              " holds NaN or infinity but must be finite");
      for (Index bin = 0; bin < bins; ++bin) {
        power[bin] += spectrum[bin].real() * spectrum[bin].real() +
                      spectrum[bin].imag() * spectrum[bin].imag();
      }
    }
  });
  const double share = 1 / static_cast<double>(size_);
  for (Index group = 0; group < groups; ++group) {
    for (Index bin = 0; bin < bins; ++bin) mean_power_[bin] += share * powers[group * bins + bin];
  }
  require(std::isfinite(sum(mean_power_.data(), bins)),
          "the images' values are too large: their squares must be finite");
}

}  // namespace corrfilt::filters
