#include <corrfilt/filters.hpp>

#include "core/geometry.hpp"
#include "filters/image_spectra.hpp"

namespace corrfilt::filters {
namespace {

ImageSpectra spectrum_of(const ImageView& kernel) { return {{&kernel, 1}, std::nullopt}; }

}  // namespace

std::vector<std::complex<double>> Filter::spectrum() const {
  const ImageSpectra half = spectrum_of(kernel_);
  std::vector<Complex> full;
  full.reserve(kernel_.pixels().size());
  for (Index y = 0; y < kernel_.rows(); ++y) {
    for (Index x = 0; x < kernel_.columns(); ++x) {
      const auto [bin, conjugate] = half.transform().place(y, x);
      full.push_back(conjugate ? std::conj(half[0][bin]) : half[0][bin]);
    }
  }
  return full;
}

std::vector<double> Filter::energies(std::span<const ImageView> images) const {
  const ImageSpectra spectra(images, kernel_.shape());
  std::vector<double> gains = spectrum_of(kernel_).mean_power();
  for (Index bin = 0; bin < std::ssize(gains); ++bin) {
    gains[bin] *=
        spectra.transform().multiplicity(bin) / static_cast<double>(area(kernel_.shape()));
  }
  std::vector<double> energies(images.size());
  for (Index i = 0; i < spectra.size(); ++i) {
    for (Index bin = 0; bin < std::ssize(gains); ++bin) {
      energies[i] += gains[bin] * std::norm(spectra[i][bin]);
    }
  }
  return energies;
}

}  // namespace corrfilt::filters
