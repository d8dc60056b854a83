#include "filters/whitener.hpp"

#include <cmath>

namespace corrfilt::filters {
namespace {

/// Amplitudes below 1e-14 of the largest are the transform's rounding.
constexpr double negligible_power = 1e-28;

/// Fewer images than channels, or equal channels, leave directions with no power. This share of the
/// trace keeps the filter out of them, and errs by about as much as rounding then does.
constexpr double singular_ridge = 1e-8;
constexpr double least_pivot = 1e-10;

}  // namespace

Whitener::Whitener(const CrossSpectrum& penalty)
    : factors_(penalty.transform(), penalty.channels()) {
  const Index bins = transform().bins();
  double largest = 0;
  for (Index channel = 0; channel < penalty.channels(); ++channel) {
    const double* power = penalty.part(channel, channel);
#pragma omp simd reduction(max : largest) simdlen(8)
    for (Index bin = 0; bin < bins; ++bin) largest = largest > power[bin] ? largest : power[bin];
  }
  const double negligible = negligible_power * largest;
  if (penalty.channels() == 1) {
    const double* power = penalty.part(0, 0);
    double* gains = factors_.part(0, 0);
    for (Index bin = 0; bin < bins; ++bin)
      gains[bin] = power[bin] > negligible ? 1 / std::sqrt(power[bin]) : 0;
    return;
  }
  for (Index bin = 0; bin < bins; ++bin) {
    if (factor(penalty, bin, 0, negligible)) continue;
    double trace = 0;
    for (Index i = 0; i < penalty.channels(); ++i) trace += penalty.part(i, i)[bin];
    factor(penalty, bin, singular_ridge * trace, negligible);
  }
}

bool Whitener::factor(const CrossSpectrum& penalty, Index bin, double ridge, double negligible) {
  bool regular = true;
  for (Index i = 0; i < penalty.channels(); ++i) {
    const double power = penalty.part(i, i)[bin];
    double pivot = power + ridge;
    for (Index j = 0; j < i; ++j) {
      Complex rest = penalty.entry(i, j, bin);
      for (Index k = 0; k < j; ++k)
        rest -= factors_.entry(i, k, bin) * std::conj(factors_.entry(j, k, bin));
      rest *= factors_.part(j, j)[bin];
      factors_.set(i, j, bin, rest);
      pivot -= power_of(rest);
    }
    const bool usable = power > negligible && pivot > least_pivot * power;
    regular &= usable || power <= negligible;
    factors_.part(i, i)[bin] = usable ? 1 / std::sqrt(pivot) : 0;
  }
  return regular;
}

void Whitener::whiten(Complex* spectra, Index first, Index count) const {
  for (Index i = 0; i < factors_.channels(); ++i) {
    Complex* channel = spectra + i * transform().stride();
    for (Index k = 0; k < i; ++k) {
      const Complex* done = spectra + k * transform().stride();
      const double* real = factors_.part(i, k);
      const double* imaginary = factors_.part(k, i);
      for (Index bin = first; bin < first + count; ++bin)
        channel[bin] -= Complex(real[bin], imaginary[bin]) * done[bin];
    }
    const double* gains = factors_.part(i, i);
    for (Index bin = first; bin < first + count; ++bin) channel[bin] *= gains[bin];
  }
}

void Whitener::unwhiten_filter(Complex* spectra) const {
  const Index bins = transform().bins();
  for (Index i = factors_.channels() - 1; i >= 0; --i) {
    Complex* channel = spectra + i * transform().stride();
    for (Index k = i + 1; k < factors_.channels(); ++k) {
      const Complex* done = spectra + k * transform().stride();
      const double* real = factors_.part(k, i);
      const double* imaginary = factors_.part(i, k);
      for (Index bin = 0; bin < bins; ++bin)
        channel[bin] -= Complex(real[bin], -imaginary[bin]) * done[bin];
    }
    const double* gains = factors_.part(i, i);
    for (Index bin = 0; bin < bins; ++bin) channel[bin] *= gains[bin];
  }
}

}  // namespace corrfilt::filters
