#include "filters/training_images.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "image/placing.hpp"
#include "linalg/image_rows.hpp"
#include "linalg/row_kernels.hpp"

namespace corrfilt::filters {
namespace {

constexpr Index most_plane_values = Index{1} << 28;
constexpr Index most_channels = 256;

std::vector<double> shares_of(std::span<const double> weights, Index count) {
  if (weights.empty()) return std::vector<double>(count, 1 / static_cast<double>(count));
  require(std::ssize(weights) == count, "weights holds ", weights.size(),
          " values but must hold one for each of the ", count, " images");
  const double total = sum(weights.data(), count);
  require(std::isfinite(total) && total > 0 && std::ranges::min(weights) >= 0,
          "weights must be finite, nowhere negative and not all zero");
  std::vector<double> shares;
  for (const double weight : weights) shares.push_back(weight / total);
  return shares;
}

double sum_of(const double* values, Index count) {
  return kernels<linalg::RowKernels>().moments(values, 0, count).sum;
}

void require_finite(double total, Index image) {
  require(std::isfinite(total), "image ", image, " holds NaN or infinity but must be finite");
}

}  // namespace

TrainingImages::TrainingImages(std::span<const ImageView> images, const Setting& setting)
    : images_(images), bands_(setting.bands) {
  require(!images.empty(), "images is empty but must hold at least one image");
  const Shape shape = images.front().shape();
  const bool separate = setting.bands == Bands::separate;
  channels_ = separate ? images.front().bands : 1;
  for (std::size_t i = 0; i < images.size(); ++i) {
    if (images[i].empty() || images[i].data == nullptr)
      require_pixels(images[i], text("image ", i));
    require(images[i].shape() == shape, "image ", i, " is ", images[i].shape(), " but must be ",
            shape, " like the first");
    require(!separate || images[i].bands == channels_, "image ", i, " has ", images[i].bands,
            " channels but must have ", channels_, " like the first");
  }
  require(channels_ <= most_channels, "the images have ", channels_,
          " channels but must have at most ", most_channels);
  plane_ = kernel_shape_ = setting.shape.value_or(shape);
  if (setting.zero_aliasing) {
    require(fits({1, 1}, plane_) && fits(plane_, shape), "the filter's shape is ", plane_,
            " but with zero_aliasing must be from 1 x 1 to the images' ", shape);
    plane_ = {2 * shape.rows, 2 * shape.columns};
  }
  require(fits(shape, plane_), "the filter's shape is ", plane_,
          " but must be at least the images' ", shape);
  require(plane_.rows <= most_plane_values / (channels_ * channels_) / plane_.columns,
          "the filter is designed on ", plane_, " pixels but must have at most ",
          most_plane_values / (channels_ * channels_));
  shares_ = shares_of(setting.weights, size());
}

void TrainingImages::read(Index image, Shape shape, double* out) const {
  const Shape own = images_[image].shape();
  const linalg::ImageRows rows(images_.subspan(image, 1), own, channels_, bands_, "image");
  if (shape == own) {
    rows.read(0, 0, rows.pixels(), out);
    return;
  }
  Image<double> pixels(own, channels_);
  rows.read(0, 0, rows.pixels(), pixels.row(0));
  require_finite(sum_of(pixels.row(0), rows.pixels()), image);
  std::ranges::copy(recentred(pixels, shape).pixels(), out);
}

void TrainingImages::read_spectra(Index image, const HalfTransform& transform, Complex* out) const {
  Buffer<double> planes(channels_ * area(plane_));
  read(image, plane_, planes.data());
  for (Index channel = 0; channel < channels_; ++channel, out += transform.stride()) {
    transform.forward(&planes[channel * area(plane_)], out);
    require_finite(out->real(), image);
  }
}

void TrainingImages::read_under_kernel(Index image, double* out) const {
  read(image, kernel_shape_, out);
  require_finite(sum_of(out, channels_ * area(kernel_shape_)), image);
}

std::optional<ConstMatrix> TrainingImages::rows_in_place() const {
  if (kernel_shape_ != images_.front().shape()) return std::nullopt;
  return linalg::ImageRows(images_, kernel_shape_, channels_, bands_, "image").in_place();
}

void require_finite_power(double power) {
  require(std::isfinite(power), "the images' values are too large: their squares must be finite");
}

}  // namespace corrfilt::filters
