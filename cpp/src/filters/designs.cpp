#include <corrfilt/filters.hpp>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "filters/constrained.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::filters {
namespace {

std::vector<double> noise_power(const std::optional<ImageView>& given,
                                const HalfTransform& transform) {
  if (!given) return std::vector<double>(transform.bins(), 1.0);
  require_pixels(*given, "noise_spectrum");
  const Shape shape = transform.shape();
  require(given->shape() == shape && given->bands == 1, "noise_spectrum is ", given->shape(),
          " but must be ", shape, " like the filter, with one band");
  const Image<double> full = RowReader<double>(*given, Bands::luminance).copy();
  require(all_finite(full) && std::ranges::min(full.pixels()) >= 0 &&
              std::ranges::max(full.pixels()) > 0,
          "noise_spectrum must be finite, nowhere negative and not all zero");
  // A real filter answers alike to opposite frequencies, so only their mean power matters.
  std::vector<double> power(transform.bins());
  for (Index bin = 0; bin < transform.bins(); ++bin) {
    const Index y = bin % shape.rows;
    const Index x = bin / shape.rows;
    power[bin] =
        (full(y, x) + full((shape.rows - y) % shape.rows, (shape.columns - x) % shape.columns)) / 2;
  }
  return power;
}

/// penalty += weight * power, with `power` scaled to a mean of 1 over the full spectrum.
void add_power(std::vector<double>& penalty, double weight, const std::vector<double>& power,
               const HalfTransform& transform) {
  const Index rows = transform.shape().rows;
  double total = 0;
  for (Index first = 0; first < transform.bins(); first += rows) {
    total += transform.multiplicity(first) * sum(&power[first], rows);
  }
  if (total == 0) return;
  const double factor = weight * static_cast<double>(area(transform.shape())) / total;
  for (Index bin = 0; bin < transform.bins(); ++bin) penalty[bin] += factor * power[bin];
}

}  // namespace

Filter mace(std::span<const ImageView> images, const MaceOptions& options) {
  return otsdf(images, {.peaks = options.peaks, .shape = options.shape, .alpha = 0});
}

Filter otsdf(std::span<const ImageView> images, const OtsdfOptions& options) {
  require(options.alpha >= 0 && options.alpha <= 1, "alpha is ", options.alpha,
          " but must be from 0 to 1");
  ImageSpectra spectra(images, options.shape);
  const HalfTransform& transform = spectra.transform();
  std::vector<double> penalty(transform.bins());
  add_power(penalty, 1 - options.alpha, spectra.mean_power(), transform);
  add_power(penalty, options.alpha, noise_power(options.noise_spectrum, transform), transform);
  return Filter(solve_constrained(std::move(spectra), penalty, options.peaks));
}

}  // namespace corrfilt::filters
