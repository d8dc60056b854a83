#include "features/contrast.hpp"

#include "core/geometry.hpp"
#include "core/statistics.hpp"

namespace corrfilt {
namespace {

/// The surround is a tent that reaches this share of the image's mean side each way.
constexpr double surround_share = 0.35;
/// Of the image's mean: keeps the noise of black regions down.
constexpr double darkness = 0.04;

/// Averages each column over the rows within `radius` that exist, and transposes.
Image<double> box_mean_transposed(const Image<double>& image, Index radius) {
  Image<double> result({image.columns(), image.rows()});
  std::vector<double> sums(image.columns());
  const auto add = [&](Index y, double sign) {
    if (y < 0 || y >= image.rows()) return;
    const double* row = image.row(y);
    for (std::size_t x = 0; x < sums.size(); ++x) sums[x] += sign * row[x];
  };
  for (Index y = 0; y < radius; ++y) add(y, 1);
  for (Index y = 0; y < image.rows(); ++y) {
    add(y + radius, 1);
    add(y - radius - 1, -1);
    const Index count = std::min(y + radius + 1, image.rows()) - std::max<Index>(y - radius, 0);
    const double share = 1 / static_cast<double>(count);
    for (Index x = 0; x < image.columns(); ++x) result(x, y) = share * sums[x];
  }
  return result;
}

}  // namespace

Image<float> local_contrast(Image<float> image) {
  for (float& value : image.pixels()) value = std::max(value, 0.0F);
  const Index count = area(image.shape());
  const double floor = darkness * sum(image.row(0), count * image.bands()) /
                       static_cast<double>(count * image.bands());
  if (floor == 0) return image;
  const Index radius =
      std::max<Index>(1, std::lround(surround_share / 2 * std::sqrt(static_cast<double>(count))));
  for (Index band = 0; band < image.bands(); ++band) {
    float* values = image.row(0, band);
    Image<double> surround(image.shape());
    std::copy_n(values, count, surround.row(0));
    for (int pass = 0; pass < 4; ++pass) surround = box_mean_transposed(surround, radius);
    const double* means = surround.row(0);
    for (Index i = 0; i < count; ++i)
      values[i] = static_cast<float>((values[i] - means[i]) / (values[i] + means[i] + floor));
  }
  return image;
}

}  // namespace corrfilt
