#include <corrfilt/filters.hpp>
#include <corrfilt/peaks.hpp>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "filters/training_images.hpp"
#include "image/placing.hpp"
#include "linalg/row_kernels.hpp"

namespace corrfilt::filters {
namespace {

constexpr Index sidelobe_radius = 5;

/// Images and a kernel, transformed on one plane.
class Correlations {
 public:
  Correlations(const Image<double>& kernel, std::span<const ImageView> images, Bands bands,
               Shape plane)
      : images_(images, {plane, bands}),
        transform_(plane),
        kernel_(transform_.spectra_of(recentred(kernel, plane))) {}

  [[nodiscard]] double energy(Index image) const {
    const Buffer<Complex> product = spectrum(image);
    const Index rows = transform_.shape().rows;
    double total = 0;
    for (Index first = 0; first < transform_.bins(); first += rows) {
      const auto* values = reinterpret_cast<const double*>(&product[first]);
      total += transform_.multiplicity(first) * dot(values, values, 2 * rows);
    }
    require_finite_power(total);
    return total / static_cast<double>(area(transform_.shape()));
  }

  [[nodiscard]] Image<double> plane(Index image, double bias) const {
    Image<double> values = transform_.image_of<double>(spectrum(image).data(), 1);
    for (double& value : values.pixels()) value += bias;
    return rolled(values, values.rows() / 2, values.columns() / 2);
  }

  [[nodiscard]] double nanoseconds() const {
    return 4 * static_cast<double>(images_.size() * images_.channels() * transform_.stride());
  }

 private:
  [[nodiscard]] Buffer<Complex> spectrum(Index image) const {
    const Index stride = transform_.stride();
    Buffer<Complex> values(images_.channels() * stride);
    images_.read_spectra(image, transform_, values.data());
    for (Index bin = 0; bin < stride; ++bin) values[bin] *= std::conj(kernel_[bin]);
    for (Index first = stride; first < images_.channels() * stride; first += stride) {
      for (Index bin = 0; bin < stride; ++bin)
        values[bin] += values[first + bin] * std::conj(kernel_[first + bin]);
    }
    return values;
  }

  TrainingImages images_;
  HalfTransform transform_;
  Buffer<Complex> kernel_;
};

PlaneStatistics statistics_of(Image<double> plane) {
  require(area(plane.shape()) >= 3, "the filter is ", plane.shape(),
          " but needs 3 pixels for the statistics of its plane");
  const std::span<double> intensities = plane.pixels();
  for (double& value : intensities) value *= value;
  const auto peak = std::ranges::find(
      intensities, kernels<linalg::RowKernels>().extent(plane.row(0), area(plane.shape())).highest);
  const Index place = peak - intensities.begin();
  const auto count = static_cast<double>(intensities.size());
  const double mean = sum(intensities.data(), std::ssize(intensities)) / count;
  require_finite_power(mean);
  const double variance =
      kernels<linalg::RowKernels>().moments(plane.row(0), mean, area(plane.shape())).square / count;
  return {.centre_intensity = plane(plane.rows() / 2, plane.columns() / 2),
          .peak_intensity = *peak,
          .peak_row = place / plane.columns(),
          .peak_column = place % plane.columns(),
          .n = variance > 0 ? (*peak - mean) / std::sqrt(variance) : 0,
          .psr = psr(plane, {.peak_radius = 0, .sidelobe_radius = sidelobe_radius})};
}

}  // namespace

void Filter::require_bands(const ImageView& image) const {
  require(kernel_.bands() == 1 || image.bands == kernel_.bands(), "the image has ", image.bands,
          " channels but must have the filter's ", kernel_.bands());
}

std::vector<std::complex<double>> Filter::spectrum() const {
  const HalfTransform transform(kernel_.shape());
  const Buffer<Complex> half = transform.spectra_of(kernel_);
  const auto [rows, columns] = kernel_.shape();
  std::vector<Complex> full(kernel_.pixels().size());
  for (Index line = 0; line < kernel_.bands() * rows; ++line) {
    const Complex* own = &half[line / rows * transform.stride() + line % rows];
    const Complex* opposite = &half[line / rows * transform.stride() + wrap(-line, rows)];
    Complex* out = &full[line * columns];
    for (Index x = 0; x < transform.half_columns(); ++x) out[x] = own[x * rows];
    for (Index x = transform.half_columns(); x < columns; ++x)
      out[x] = std::conj(opposite[(columns - x) * rows]);
  }
  return full;
}

template <Real T>
Image<T> Filter::correlate(const ImageView& image, Mode mode) const {
  require_bands(image);
  Image<T> result = corrfilt::correlate<T>(image, kernel_, {.mode = mode, .bands = bands()});
  if (bias_ != 0) {
    for (T& value : result.pixels()) value += static_cast<T>(bias_);
  }
  return result;
}

template Image<float> Filter::correlate(const ImageView&, Mode) const;
template Image<double> Filter::correlate(const ImageView&, Mode) const;

Image<double> Filter::plane(const ImageView& image) const {
  require_bands(image);
  return Correlations(kernel_, {&image, 1}, bands(), kernel_.shape()).plane(0, bias_);
}

std::vector<PlaneStatistics> Filter::statistics(std::span<const ImageView> images) const {
  for (const ImageView& image : images) require_bands(image);
  const Correlations correlations(kernel_, images, bands(), kernel_.shape());
  std::vector<PlaneStatistics> table(images.size());
  parallel_for(std::ssize(images), 3 * correlations.nanoseconds(),
               [&](Index i) { table[i] = statistics_of(correlations.plane(i, bias_)); });
  return table;
}

std::vector<double> Filter::energies(std::span<const ImageView> images, bool circular) const {
  for (const ImageView& image : images) require_bands(image);
  Shape plane = kernel_.shape();
  if (!circular && !images.empty())
    plane = {plane.rows + images.front().rows, plane.columns + images.front().columns};
  const Correlations correlations(kernel_, images, bands(), plane);
  std::vector<double> energies(images.size());
  parallel_for(std::ssize(images), correlations.nanoseconds(),
               [&](Index i) { energies[i] = correlations.energy(i); });
  return energies;
}

Filter Filter::quantized(Index levels) const {
  require(levels >= 2, "levels is ", levels, " but must be at least 2");
  // Were zero between two levels, the many values near it would all err the same way.
  const auto [lowest, highest] =
      kernels<linalg::RowKernels>().extent(kernel_.row(0), std::ssize(kernel_.pixels()));
  const auto steps = static_cast<double>(levels - 1);
  const double step = (highest - lowest) / steps;
  if (step == 0) return *this;
  const double first = std::rint(lowest / step);
  Image<double> kernel = kernel_;
  for (double& value : kernel.pixels())
    value = step * std::clamp(std::rint(value / step), first, first + steps);
  return Filter(std::move(kernel), bias_);
}

}  // namespace corrfilt::filters
