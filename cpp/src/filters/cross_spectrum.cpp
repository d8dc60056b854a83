#include "filters/cross_spectrum.hpp"

#include <array>

#include "core/statistics.hpp"

namespace corrfilt::filters {
namespace {

/// Calls visit(row, column) for the lower triangle, row after row.
template <class Visit>
void for_each_entry(Index channels, Visit visit) {
  for (Index row = 0; row < channels; ++row) {
    for (Index column = 0; column <= row; ++column) visit(row, column);
  }
}

}  // namespace

CrossSpectrum::CrossSpectrum(const HalfTransform& transform, Index channels)
    : transform_(transform),
      channels_(channels),
      parts_({channels * channels, transform.stride()}, 1, 0.0) {}

void CrossSpectrum::add(const Complex* spectra, double weight) {
  const Index bins = transform_.bins();
  for_each_entry(channels_, [&](Index row, Index column) {
    const Complex* a = spectra + row * transform_.stride();
    const Complex* b = spectra + column * transform_.stride();
    double* real = part(row, column);
    for (Index bin = 0; bin < bins; ++bin)
      real[bin] += weight * (a[bin].real() * b[bin].real() + a[bin].imag() * b[bin].imag());
    if (row == column) return;
    double* imaginary = part(column, row);
    for (Index bin = 0; bin < bins; ++bin)
      imaginary[bin] += weight * (a[bin].imag() * b[bin].real() - a[bin].real() * b[bin].imag());
  });
  count_ += weight;
}

void CrossSpectrum::add(const CrossSpectrum& other, double weight) {
  add_scaled(parts_, other.parts_, weight);
  count_ += weight * other.count_;
}

void CrossSpectrum::add_white(double power) {
  for (Index channel = 0; channel < channels_; ++channel) {
    for (double& value : std::span(part(channel, channel), transform_.bins())) value += power;
  }
}

void CrossSpectrum::scale(double factor) {
  for (double& value : parts_.pixels()) value *= factor;
  count_ *= factor;
}

double CrossSpectrum::mean_power() const {
  const Index rows = transform_.shape().rows;
  double total = 0;
  for (Index channel = 0; channel < channels_; ++channel) {
    for (Index first = 0; first < transform_.bins(); first += rows)
      total += transform_.multiplicity(first) * sum(part(channel, channel) + first, rows);
  }
  return total / static_cast<double>(area(transform_.shape()) * channels_);
}

void CrossSpectrum::multiply(const Complex* spectra, Complex* out) const {
  const Index stride = transform_.stride();
  std::fill_n(out, channels_ * stride, 0);
  for_each_entry(channels_, [&](Index row, Index column) {
    const double* real = part(row, column);
    const double* imaginary = part(column, row);
    for (Index bin = 0; bin < stride && row == column; ++bin)
      out[row * stride + bin] += real[bin] * spectra[row * stride + bin];
    for (Index bin = 0; bin < stride && row != column; ++bin) {
      const Complex value(real[bin], imaginary[bin]);
      out[row * stride + bin] += value * spectra[column * stride + bin];
      out[column * stride + bin] += std::conj(value) * spectra[row * stride + bin];
    }
  });
}

CrossSpectrum CrossSpectrum::smoothed() const {
  CrossSpectrum smooth(transform_, channels_);
  smooth.count_ = count_;
  constexpr std::array<double, 3> weights = {0.25, 0.5, 0.25};
  const Index rows = transform_.shape().rows;
  for (Index bin = 0; bin < transform_.bins(); ++bin) {
    for (Index neighbour = 0; neighbour < 9; ++neighbour) {
      const HalfTransform::Place other =
          transform_.place(bin % rows + neighbour / 3 - 1, bin / rows + neighbour % 3 - 1);
      const double weight = weights[neighbour / 3] * weights[neighbour % 3];
      for (Index row = 0; row < channels_; ++row) {
        for (Index column = 0; column < channels_; ++column) {
          smooth.part(row, column)[bin] +=
              (other.conjugate && column > row ? -weight : weight) * part(row, column)[other.bin];
        }
      }
    }
  }
  return smooth;
}

CrossSpectrum CrossSpectrum::folded(Shape shape) const {
  CrossSpectrum small(shape, channels_);
  const Shape plane = transform_.shape();
  const auto overlap = [](Index lag, Index side) {
    return 1 - static_cast<double>(std::abs(lag)) / static_cast<double>(side);
  };
  Buffer<Complex> spectrum(transform_.stride());
  for_each_entry(channels_, [&](Index row, Index column) {
    for (Index bin = 0; bin < transform_.bins(); ++bin) spectrum[bin] = entry(row, column, bin);
    const Image<double> lags = transform_.image_of<double>(spectrum.data(), 1);
    Image<double> wrapped(shape, 1, 0.0);
    for (Index y = 1 - shape.rows; y < shape.rows; ++y) {
      for (Index x = 1 - shape.columns; x < shape.columns; ++x) {
        wrapped(wrap(y, shape.rows), wrap(x, shape.columns)) +=
            overlap(y, shape.rows) * overlap(x, shape.columns) *
            lags(wrap(y, plane.rows), wrap(x, plane.columns));
      }
    }
    const Buffer<Complex> values = small.transform_.spectra_of(wrapped);
    for (Index bin = 0; bin < small.transform_.bins(); ++bin)
      small.set(row, column, bin, values[bin]);
  });
  return small;
}

Image<float> CrossSpectrum::packed(double factor) const {
  Image<float> values({transform_.bins(), channels_ * (channels_ + 1)});
  for (Index bin = 0; bin < transform_.bins(); ++bin) {
    float* out = values.row(bin);
    for_each_entry(channels_, [&](Index row, Index column) {
      const Complex value = factor * entry(row, column, bin);
      *out++ = static_cast<float>(value.real());
      *out++ = static_cast<float>(value.imag());
    });
  }
  return values;
}

CrossSpectrum CrossSpectrum::unpacked(Shape shape, Index channels, const Image<float>& packed) {
  CrossSpectrum spectrum(shape, channels);
  spectrum.count_ = 1;
  for (Index bin = 0; bin < spectrum.transform_.bins(); ++bin) {
    const float* in = packed.row(bin);
    for_each_entry(channels, [&](Index row, Index column) {
      spectrum.set(row, column, bin, {in[0], in[1]});
      in += 2;
    });
  }
  return spectrum;
}

}  // namespace corrfilt::filters
