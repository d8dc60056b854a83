#include "filters/image_spectra.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "image/placing.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::filters {
namespace {

constexpr Index most_plane_values = Index{1} << 28;
constexpr Index most_channels = 256;
constexpr Index most_groups = 16;

CrossSpectrum no_power(std::span<const ImageView> images, const Setting& setting) {
  require(!images.empty(), "images is empty but must hold at least one image");
  const Shape shape = images.front().shape();
  const bool separate = setting.bands == Bands::separate;
  const Index channels = separate ? images.front().bands : 1;
  for (std::size_t i = 0; i < images.size(); ++i) {
    if (images[i].empty() || images[i].data == nullptr)
      require_pixels(images[i], text("image ", i));
    require(images[i].shape() == shape, "image ", i, " is ", images[i].shape(), " but must be ",
            shape, " like the first");
    require(!separate || images[i].bands == channels, "image ", i, " has ", images[i].bands,
            " channels but must have ", channels, " like the first");
  }
  require(channels <= most_channels, "the images have ", channels,
          " channels but must have at most ", most_channels);
  Shape plane = setting.shape.value_or(shape);
  if (setting.zero_aliasing) {
    require(fits({1, 1}, plane) && fits(plane, shape), "the filter's shape is ", plane,
            " but with zero_aliasing must be from 1 x 1 to the images' ", shape);
    plane = {2 * shape.rows, 2 * shape.columns};
  }
  require(fits(shape, plane), "the filter's shape is ", plane, " but must be at least the images' ",
          shape);
  require(plane.rows <= most_plane_values / (channels * channels) / plane.columns,
          "the filter is designed on ", plane, " pixels but must have at most ",
          most_plane_values / (channels * channels));
  return {plane, channels};
}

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

}  // namespace

ImageSpectra::ImageSpectra(std::span<const ImageView> images, const Setting& setting)
    : power_(no_power(images, setting)),
      kernel_shape_(setting.shape.value_or(images.front().shape())),
      shares_(shares_of(setting.weights, std::ssize(images))),
      values_(size() * length()) {
  const Shape plane = transform().shape();
  const Rect place = centred(images.front().shape(), plane);

  // Each group sums its powers while its spectra are in cache. Fixed groups fix the rounding.
  const Index groups =
      std::clamp<Index>(size() / (3 * channels()), std::min<Index>(size(), 2), most_groups);
  std::vector<std::optional<CrossSpectrum>> powers(groups);
  parallel_for(groups, 4.0 * static_cast<double>(size() * length()), [&](Index group) {
    Buffer<double> pixels(area(plane), 0);
    CrossSpectrum& power = group == 0 ? power_ : powers[group].emplace(transform(), channels());
    for (Index i = group * size() / groups; i < (group + 1) * size() / groups; ++i) {
      const RowReader<double> reader(images[i], setting.bands);
      for (Index channel = 0; channel < channels(); ++channel) {
        for (Index y = 0; y < place.rows; ++y) {
          reader.read(channel, y, 0, place.columns,
                      &pixels[(place.top + y) * plane.columns + place.left]);
        }
        Complex* spectrum = (*this)[i] + channel * transform().stride();
        transform().forward(pixels.data(), spectrum);
        require(std::isfinite(spectrum[0].real()), "image ", i,
                " holds NaN or infinity but must be finite");
      }
      power.add((*this)[i], shares_[i]);
    }
  });
  for (const std::optional<CrossSpectrum>& power : powers) {
    if (power) power_.add(*power, 1);
  }
  require(std::isfinite(power_.mean_power()),
          "the images' values are too large: their squares must be finite");
}

Buffer<Complex> ImageSpectra::combination(std::span<const double> weights) const {
  Buffer<Complex> combined(length(), 0);
  const Partition spans(whole({1, length()}), {1, 512});
  parallel_for(spans.size(), 0.4 * static_cast<double>(size() * length()), [&](Index index) {
    const Rect span = spans[index];
    Complex* total = combined.data();
    for (Index i = 0; i < size(); ++i) {
      const Complex* spectrum = (*this)[i];
      const double weight = weights[i];
      for (Index bin = span.left; bin < span.right(); ++bin) total[bin] += weight * spectrum[bin];
    }
  });
  return combined;
}

Image<double> ImageSpectra::under_kernel(const Complex* spectra) const {
  return recentred(transform().image_of<double>(spectra, channels()), kernel_shape_);
}

std::vector<Image<double>> ImageSpectra::pixels_under_kernel() const {
  std::vector<Image<double>> images(size());
  parallel_for(size(), 5.0 * static_cast<double>(size() * length()),
               [&](Index i) { images[i] = under_kernel((*this)[i]); });
  return images;
}

}  // namespace corrfilt::filters
