#include <corrfilt/filters.hpp>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "filters/constraints.hpp"
#include "filters/margin.hpp"
#include "filters/penalties.hpp"
#include "filters/subspace.hpp"
#include "filters/zero_aliasing.hpp"

namespace corrfilt::filters {
namespace {

constexpr int refinements = 2;

ImageSpectra spectra_of(std::span<const ImageView> images, const Setting& setting) {
  require_few_enough(std::ssize(images));
  return ImageSpectra(images, setting);
}

Filter meeting(std::span<const double> peaks, const Subspace& filters,
               const TrainingImages& images) {
  const Constraints constraints(filters.gram, peaks,
                                area(images.kernel_shape()) * images.channels());
  std::vector<double> weights = constraints.weights();
  std::vector<double> missing = constraints.peaks();
  Image<double> kernel = filters.kernel(weights);
  // Each correction is a kernel of its own: added to the weights, it would be rounded away.
  for (int round = 0; round < refinements && constraints.is_delicate(); ++round) {
    std::ranges::transform(missing, filters.peaks(weights), missing.begin(), std::minus{});
    weights = constraints.weights_for(missing);
    add_scaled(kernel, filters.kernel(weights), 1);
  }
  return Filter(std::move(kernel));
}

/// H = T^-1 X (X* T^-1 X)^-1 u: of the filters that meet the peak values, the least H* T H.
Filter constrained(ImageSpectra& images, CrossSpectrum penalty, std::span<const double> peaks) {
  if (images.is_circular())
    return meeting(peaks, diagonal_subspace(images, std::move(penalty)), images);
  return Filter(ToeplitzPenalty(std::move(penalty), images.kernel_shape())
                    .solve_constrained(images.pixels_under_kernel(), peaks));
}

Subspace subspace_of(ImageSpectra& images, CrossSpectrum penalty) {
  if (images.is_circular()) return diagonal_subspace(images, std::move(penalty));
  const ToeplitzPenalty toeplitz(std::move(penalty), images.kernel_shape());
  const std::vector<Image<double>> pixels = images.pixels_under_kernel();
  std::vector<Image<double>> solutions(pixels.size());
  parallel_for(images.size(), [&](Index i) { solutions[i] = toeplitz.solve(pixels[i]); });
  return solved_subspace(pixels, std::move(solutions));
}

}  // namespace

Filter mace(std::span<const ImageView> images, const MaceOptions& options) {
  ImageSpectra spectra =
      spectra_of(images, {options.shape, options.bands, options.zero_aliasing, options.weights});
  return constrained(spectra, spectra.power(), options.peaks);
}

Filter sdf(std::span<const ImageView> images, const SdfOptions& options) {
  return mvsdf(images, {.peaks = options.peaks, .shape = options.shape, .bands = options.bands});
}

Filter mvsdf(std::span<const ImageView> images, const MvsdfOptions& options) {
  require(!options.noise_spectrum || !options.covariance,
          "both noise_spectrum and covariance are given but only one may be");
  const Setting setting{options.shape, options.bands, options.zero_aliasing};
  if (options.noise_spectrum) {
    ImageSpectra spectra = spectra_of(images, setting);
    return constrained(spectra, trade_off(spectra, 1, options.noise_spectrum), options.peaks);
  }
  require_few_enough(std::ssize(images));
  const TrainingImages pixels(images, setting);
  return meeting(options.peaks, pixel_subspace(pixels, options.covariance), pixels);
}

Filter otsdf(std::span<const ImageView> images, const OtsdfOptions& options) {
  ImageSpectra spectra =
      spectra_of(images, {options.shape, options.bands, options.zero_aliasing, options.weights});
  return constrained(spectra, trade_off(spectra, options.alpha, options.noise_spectrum),
                     options.peaks);
}

Filter minace(std::span<const ImageView> images, const MinaceOptions& options) {
  ImageSpectra spectra = spectra_of(images, {options.shape, options.bands, options.zero_aliasing});
  return constrained(spectra, envelope(spectra, options.noise_level, options.noise_spectrum),
                     options.peaks);
}

Filter mmcf(std::span<const ImageView> images, const std::vector<bool>& is_target,
            const MmcfOptions& options) {
  require(is_target.size() == images.size(), "is_target holds ", is_target.size(),
          " values but must hold one for each of the ", images.size(), " images");
  require(options.cost > 0 && std::isfinite(options.cost), "cost is ", options.cost,
          " but must be positive and finite");
  ImageSpectra spectra = spectra_of(images, {options.shape, options.bands, options.zero_aliasing});
  const auto targets = std::ranges::count(is_target, true);
  require(targets > 0 && targets < spectra.size(), "is_target marks ", targets, " of the ",
          spectra.size(), " images, but there must be targets and others");
  Subspace filters =
      subspace_of(spectra, trade_off(spectra, options.alpha, options.noise_spectrum));
  const Margin margin = widest_margin(std::move(filters.gram), is_target, options.cost);
  return Filter(filters.kernel(margin.weights), margin.bias);
}

}  // namespace corrfilt::filters
