#include <corrfilt/filters.hpp>

#include "core/errors.hpp"
#include "core/threads.hpp"
#include "filters/penalties.hpp"
#include "filters/subspace.hpp"
#include "filters/zero_aliasing.hpp"

namespace corrfilt::filters {
namespace {

/// H = T^-1 M, for a target spectrum M, which this spends.
Image<double> unconstrained(const ImageSpectra& images, CrossSpectrum penalty, Complex* target) {
  require(penalty.mean_power() > 0, "there is no power to divide by: the images are all zero, or ",
          "all alike with no other term");
  if (images.is_circular()) return Whitener(penalty).solve<double>(target);
  return ToeplitzPenalty(std::move(penalty), images.kernel_shape())
      .solve(images.under_kernel(target));
}

/// A Gaussian of height 1 at no shift, and what ASEF and MOSSE add to their denominators.
class WantedResponse {
 public:
  WantedResponse(const ImageSpectra& images, const ResponseOptions& options)
      : images_(images), ridge_(options.regularization * images.power().mean_power()) {
    require_weight(options.sigma, "sigma");
    require_weight(options.regularization, "regularization");
    const Shape plane = images.transform().shape();
    const auto bell = [&](Index side) {
      std::vector<double> values(side, 1.0);
      for (Index i = 1; i < side; ++i) {
        const double distance = static_cast<double>(std::min(i, side - i)) / options.sigma;
        values[i] = std::exp(-distance * distance / 2);
      }
      return values;
    };
    const std::vector<double> down = bell(plane.rows);
    const std::vector<double> across = bell(plane.columns);
    Image<double> peak(plane);
    for (Index y = 0; y < plane.rows; ++y) {
      for (Index x = 0; x < plane.columns; ++x) peak(y, x) = down[y] * across[x];
    }
    spectrum_ = images.transform().spectra_of(peak);
  }

  [[nodiscard]] double ridge() const { return ridge_; }

  /// Multiplies each channel by the peak's spectrum, which is real.
  void shape(Complex* spectra) const {
    const Index stride = images_.transform().stride();
    for (Index channel = 0; channel < images_.channels(); ++channel) {
      for (Index bin = 0; bin < stride; ++bin)
        spectra[channel * stride + bin] *= spectrum_[bin].real();
    }
  }

  /// The filter whose planes come nearest to the peak, for images of this mean and power.
  [[nodiscard]] Image<double> nearest(Complex* mean, CrossSpectrum power) const {
    shape(mean);
    power.add_white(ridge_);
    return unconstrained(images_, std::move(power), mean);
  }

 private:
  const ImageSpectra& images_;
  double ridge_;
  Buffer<Complex> spectrum_;
};

/// Divides an image's spectra by their power over all channels, plus the ridge.
void invert(Complex* spectra, const ImageSpectra& images, double ridge) {
  const Index stride = images.transform().stride();
  CrossSpectrum power(images.transform(), 1);
  for (Index channel = 0; channel < images.channels(); ++channel)
    power.add(spectra + channel * stride, 1);
  power.add_white(ridge);
  const Whitener whitener(power);
  for (Index channel = 0; channel < images.channels(); ++channel) {
    whitener.whiten(spectra + channel * stride);
    whitener.unwhiten_filter(spectra + channel * stride);
  }
}

}  // namespace

Filter umace(std::span<const ImageView> images, const UmaceOptions& options) {
  const ImageSpectra spectra(
      images, {options.shape, options.bands, options.zero_aliasing, options.weights}, Kept::mean);
  return Filter(unconstrained(spectra, spectra.power(), spectra.mean().data()));
}

Filter mach(std::span<const ImageView> images, const MachOptions& options) {
  require_weight(options.alpha, "alpha");
  require_weight(options.beta, "beta");
  require_weight(options.gamma, "gamma");
  require(options.alpha + options.beta + options.gamma > 0,
          "alpha, beta and gamma are all 0 but one must be positive");
  const ImageSpectra spectra(
      images, {options.shape, options.bands, options.zero_aliasing, options.weights});
  Buffer<Complex> mean = spectra.mean();
  CrossSpectrum penalty = spectra.spread(mean.data());
  penalty.scale(options.gamma);
  penalty.add(spectra.power(), options.beta);
  add_noise(penalty, options.alpha, options.noise_spectrum, spectra);
  return Filter(unconstrained(spectra, std::move(penalty), mean.data()));
}

Filter mosse(std::span<const ImageView> images, const ResponseOptions& options) {
  const ImageSpectra spectra(
      images, {options.shape, options.bands, options.zero_aliasing, options.weights}, Kept::mean);
  return Filter(WantedResponse(spectra, options).nearest(spectra.mean().data(), spectra.power()));
}

Filter asef(std::span<const ImageView> images, const ResponseOptions& options) {
  ImageSpectra spectra(images,
                       {options.shape, options.bands, options.zero_aliasing, options.weights});
  require(spectra.power().mean_power() > 0, "the images are all zero but must show something");
  const WantedResponse response(spectra, options);
  if (spectra.is_circular()) {
    parallel_for(spectra.size(), 4.0 * static_cast<double>(spectra.size() * spectra.length()),
                 [&](Index i) { invert(spectra[i], spectra, response.ridge()); });
    Buffer<Complex> mean = spectra.mean();
    response.shape(mean.data());
    return Filter(spectra.under_kernel(mean.data()));
  }
  std::vector<Image<double>> exact(spectra.size());
  parallel_for(spectra.size(), [&](Index i) {
    CrossSpectrum power(spectra.transform(), spectra.channels());
    power.add(spectra[i], 1);
    exact[i] = response.nearest(spectra[i], std::move(power));
  });
  return Filter(combination(exact, spectra.shares()));
}

}  // namespace corrfilt::filters
