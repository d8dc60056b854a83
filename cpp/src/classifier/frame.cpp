#include "classifier/frame.hpp"

#include <limits>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "correlation/kernels.hpp"
#include "image/placing.hpp"
#include "image/resampling.hpp"
#include "image/standardize.hpp"

namespace corrfilt::classifier {
namespace {

constexpr double largest_mean_side = 256;
constexpr double longest_side = 512;

/// Wide types keep an offset of at most so many times their range, so that float holds the detail.
constexpr double most_ranges_of_offset = 1000;

Levels levels_for(const ImageView& image, Bands bands) {
  if (fits_float(image.type)) return {};
  const RowReader<double> reader(image, bands);
  Buffer<double> scratch(image.columns);
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -lowest;
  for (Index line = 0; line < reader.channels() * image.rows; ++line) {
    const double* row =
        reader.view(line / image.rows, line % image.rows, 0, image.columns, scratch.data());
#pragma omp simd reduction(min : lowest) reduction(max : highest)
    for (Index x = 0; x < image.columns; ++x) {
      lowest = row[x] < lowest ? row[x] : lowest;
      highest = row[x] > highest ? row[x] : highest;
    }
  }
  const double offset =
      lowest < 0 ? lowest : std::max(0.0, lowest - most_ranges_of_offset * (highest - lowest));
  return {offset, unit_scale(highest - offset)};
}

/// The level of no light: zero, or the least value if that is negative.
float black_level(const Image<float>& image) {
  const float* values = image.row(0);
  const Index count = std::ssize(image.pixels());
  float least = 0;
#pragma omp simd reduction(min : least) simdlen(16)
  for (Index i = 0; i < count; ++i) least = least < values[i] ? least : values[i];
  return least;
}

}  // namespace

Shape Frame::working_size() const {
  const auto rows = static_cast<double>(size.rows);
  const auto columns = static_cast<double>(size.columns);
  const double scale = std::min(
      {1.0, largest_mean_side / std::sqrt(rows * columns), longest_side / std::max(rows, columns)});
  return {std::max<Index>(least_side, std::lround(scale * rows)),
          std::max<Index>(least_side, std::lround(scale * columns))};
}

Image<float> Frame::pixels(const ImageView& image, Fit fit, Index index) const {
  if (image.empty() || image.data == nullptr) require_pixels(image, text("image ", index));
  require(std::min(image.rows, image.columns) >= least_side, "image ", index, " is ", image.shape(),
          " but must be at least ", Shape{least_side, least_side});
  require(bands == 0 || image.bands == bands, "image ", index, " has ", image.bands,
          " bands but must have the ", bands, " of this colour model");
  const Bands taken = bands > 0 ? Bands::separate : Bands::luminance;
  const RowReader<float> reader(image, taken, levels_for(image, taken));
  Image<float> values = reader.copy(centred(fit == Fit::cut ? size : image.shape(), image.shape()));
  const float largest = magnitude(values);
  require(all_finite(values) && largest <= largest_pixel<float>, "image ", index,
          " holds NaN, infinity or a no-data marker but must be finite");
  const float scale = unit_scale(largest);
  const float black = black_level(values);
  for (float& value : values.pixels()) value = (value - black) * scale;
  const Shape shape = working_size();
  if (values.shape() == shape) return values;
  // Resampling would leave rounding on a flat image, and standardising make a pattern of that.
  if (is_flat(values)) return {shape, values.bands(), 0};
  return resample(values,
                  {0, 0, static_cast<double>(values.columns()), static_cast<double>(values.rows())},
                  shape);
}

}  // namespace corrfilt::classifier
