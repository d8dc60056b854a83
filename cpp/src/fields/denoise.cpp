#include "fields/axis.hpp"
#include "fields/restoration.hpp"

namespace corrfilt::fields {

template <Real T>
Array<T> ARField::wiener_filter(const ArrayView& data, double snr) const {
  require_snr(snr);
  require_axes("data", std::ssize(data.shape));
  Restoration<T> restoration(data, {.adaptive = false});
  restoration.assume(*this, snr);
  return restoration.denoised().data;
}

ARField fit(const ArrayView& data, const FitOptions& options) {
  DenoiseOptions all = {
      .multiplicity = options.multiplicity, .no_data = options.no_data, .adaptive = false};
  if (options.noise_variance) all.noise_variance = {*options.noise_variance};
  return fits_float(data.type) ? Restoration<float>(data, all).field()
                               : Restoration<double>(data, all).field();
}

template <Real T>
Denoised<T> denoise(const ArrayView& data, const DenoiseOptions& options) {
  return Restoration<T>(data, options).denoised();
}

template Array<float> ARField::wiener_filter(const ArrayView&, double) const;
template Array<double> ARField::wiener_filter(const ArrayView&, double) const;
template Denoised<float> denoise(const ArrayView&, const DenoiseOptions&);
template Denoised<double> denoise(const ArrayView&, const DenoiseOptions&);

}  // namespace corrfilt::fields
