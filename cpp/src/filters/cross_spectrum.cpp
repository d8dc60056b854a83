#include "filters/cross_spectrum.hpp"

#include <array>
#include <utility>

#include "core/geometry.hpp"

namespace corrfilt::filters {
namespace {

constexpr Index entry(Index row, Index column) { return row * (row + 1) / 2 + column; }

/// The half spectrum of each channel, transform.stride() apart.
Buffer<Complex> channel_spectra(const Image<float>& window, const HalfTransform& transform) {
  Buffer<Complex> spectra(window.bands() * transform.stride());
  Buffer<double> plane(area(window.shape()));
  for (Index channel = 0; channel < window.bands(); ++channel) {
    std::copy_n(window.row(0, channel), area(window.shape()), plane.data());
    transform.forward(plane.data(), &spectra[channel * transform.stride()]);
  }
  return spectra;
}

}  // namespace

CrossSpectrum::CrossSpectrum(Shape shape, Index channels)
    : transform_(shape), channels_(channels), sums_(transform_.bins() * triangle()) {}

void CrossSpectrum::add(const Image<float>& window) {
  const Buffer<Complex> spectra = channel_spectra(window, transform_);
  const Index stride = transform_.stride();
  Complex* sum = sums_.data();
  for (Index bin = 0; bin < transform_.bins(); ++bin) {
    for (Index i = 0; i < channels_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        *sum++ += spectra[i * stride + bin] * std::conj(spectra[j * stride + bin]);
      }
    }
  }
  ++count_;
}

void CrossSpectrum::add(const CrossSpectrum& other, double weight) {
  for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] += weight * other.sums_[i];
  count_ += weight * other.count_;
}

CrossSpectrum CrossSpectrum::smoothed() const {
  CrossSpectrum smooth(transform_.shape(), channels_);
  smooth.count_ = count_;
  constexpr std::array<double, 3> weights = {0.25, 0.5, 0.25};
  const Index rows = transform_.shape().rows;
  for (Index bin = 0; bin < transform_.bins(); ++bin) {
    for (Index neighbour = 0; neighbour < 9; ++neighbour) {
      const auto [other, conjugate] =
          transform_.place(bin % rows + neighbour / 3 - 1, bin / rows + neighbour % 3 - 1);
      const double weight = weights[neighbour / 3] * weights[neighbour % 3];
      for (Index i = 0; i < triangle(); ++i) {
        const Complex value = sums_[other * triangle() + i];
        smooth.sums_[bin * triangle() + i] += weight * (conjugate ? std::conj(value) : value);
      }
    }
  }
  return smooth;
}

Image<float> CrossSpectrum::mean() const {
  Image<float> values({transform_.bins(), 2 * triangle()});
  const double share = count_ > 0 ? 1 / count_ : 0;
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    values.pixels()[2 * i] = static_cast<float>(share * sums_[i].real());
    values.pixels()[2 * i + 1] = static_cast<float>(share * sums_[i].imag());
  }
  return values;
}

Whitener::Whitener(CrossSpectrum clutter, double ridge) : factors_(std::move(clutter)) {
  const HalfTransform& transform = factors_.transform_;
  const Index channels = factors_.channels_;
  double power = 0;
  for (Index bin = 0; bin < transform.bins(); ++bin) {
    for (Index i = 0; i < channels; ++i) {
      power += transform.multiplicity(bin) *
               factors_.sums_[bin * factors_.triangle() + entry(i, i)].real();
    }
  }
  const double scale =
      power > 0 ? static_cast<double>(area(transform.shape()) * channels) / power : 0;

  for (Index bin = 0; bin < transform.bins(); ++bin) {
    Complex* matrix = &factors_.sums_[bin * factors_.triangle()];
    for (Index i = 0; i < channels; ++i) {
      for (Index j = 0; j <= i; ++j) {
        Complex rest = scale * matrix[entry(i, j)];
        for (Index k = 0; k < j; ++k) rest -= matrix[entry(i, k)] * std::conj(matrix[entry(j, k)]);
        matrix[entry(i, j)] =
            j < i ? rest * matrix[entry(j, j)].real() : Complex(1 / std::sqrt(rest.real() + ridge));
      }
    }
  }
}

Image<float> Whitener::operator()(const Image<float>& window) const {
  const HalfTransform& transform = factors_.transform_;
  const Index channels = factors_.channels_;
  Buffer<Complex> spectra = channel_spectra(window, transform);
  for (Index bin = 0; bin < transform.bins(); ++bin) {
    const Complex* factor = &factors_.sums_[bin * factors_.triangle()];
    const auto x = [&](Index channel) -> Complex& {
      return spectra[channel * transform.stride() + bin];
    };
    for (Index i = 0; i < channels; ++i) {
      for (Index k = 0; k < i; ++k) x(i) -= factor[entry(i, k)] * x(k);
      x(i) *= factor[entry(i, i)].real();
    }
    for (Index i = channels - 1; i >= 0; --i) {
      for (Index k = i + 1; k < channels; ++k) x(i) -= std::conj(factor[entry(k, i)]) * x(k);
      x(i) *= factor[entry(i, i)].real();
    }
  }
  Image<float> whitened(window.shape(), channels);
  Buffer<double> plane(area(window.shape()));
  for (Index channel = 0; channel < channels; ++channel) {
    transform.backward(&spectra[channel * transform.stride()], plane.data());
    std::transform(plane.data(), plane.data() + area(window.shape()), whitened.row(0, channel),
                   [](double value) { return static_cast<float>(value); });
  }
  return whitened;
}

}  // namespace corrfilt::filters
