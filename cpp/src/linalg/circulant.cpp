#include <cmath>
#include <numbers>

#include "core/errors.hpp"
#include "core/fft.hpp"
#include "core/statistics.hpp"
#include "linalg/row_kernels.hpp"
#include "linalg/symmetric.hpp"

namespace corrfilt::linalg {
namespace {

using Numbers = std::vector<double>;

/// Transforms one real sequence at a time.
class Waves {
 public:
  explicit Waves(Index length)
      : samples(length),
        spectrum(length + 2),
        length_(length),
        forward_({FftKind::real_forward, length, 1, 1, 1, 1, 1}),
        backward_({FftKind::real_backward, length, 1, 1, 1, 1, 1}) {}

  [[nodiscard]] Index half() const { return length_ / 2 + 1; }
  /// Where `spectrum` has the real part for a frequency from 0 to the length.
  [[nodiscard]] Index place(Index k) const { return 2 * std::min(k, length_ - k); }
  void forward() { forward_(samples.data(), spectrum.data()); }
  /// Multiplies the spectrum by real gains, and goes back.
  void backward(const Numbers& gains) {
    const double scale = 1 / static_cast<double>(length_);
    for (Index i = 0; i < 2 * half(); ++i) spectrum[i] *= gains[i / 2] * scale;
    backward_(spectrum.data(), samples.data());
  }

  Buffer<double> samples;
  Buffer<double> spectrum;

 private:
  Index length_;
  Fft<double> forward_;
  Fft<double> backward_;
};

/// The eigenvalues of the symmetric circulant with this column, and back.
Numbers spectrum_of(const Numbers& column) {
  Waves waves(std::ssize(column));
  std::ranges::copy(column, waves.samples.data());
  waves.forward();
  Numbers values(column.size());
  for (Index k = 0; k < std::ssize(values); ++k) values[k] = waves.spectrum[waves.place(k)];
  return values;
}

Numbers column_of(const Numbers& eigenvalues) {
  Numbers column = spectrum_of(eigenvalues);
  for (double& element : column) element /= static_cast<double>(column.size());
  return column;
}

/// For each Fourier vector f: f* A f, and |A f|^2 if that is wanted, with A scaled to near 1.
struct WaveMoments {
  Numbers first;
  Numbers second;
  double scale;
};

WaveMoments moments_of_dense(const Symmetric& matrix, bool with_second) {
  const Index n = matrix.order();
  Numbers means(n);
  Numbers power(n);
  Waves waves(n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      waves.samples[j] = matrix.elements()(i, j) * matrix.scale();
      means[j < i ? j + n - i : j - i] += waves.samples[j] / static_cast<double>(n);
    }
    if (!with_second) continue;
    waves.forward();
    for (Index k = 0; k < n; ++k) {
      const double* wave = &waves.spectrum[waves.place(k)];
      power[k] += dot(wave, wave, 2) / static_cast<double>(n);
    }
  }
  return {spectrum_of(means), std::move(power), matrix.scale()};
}

/// A Toeplitz matrix is a circulant C plus a skew-circulant S, and S^2 is skew-circulant too.
WaveMoments moments_of_toeplitz(const MatrixBuffer& column, bool with_second) {
  const Index n = column.columns;
  const double* t = column.data;
  const Extent extent = kernels<RowKernels>().extent(t, n);
  const double scale = unit_scale(std::max(extent.highest, -extent.lowest));
  Numbers circulant(n);
  if (!with_second) {
    for (Index j = 0; j < n; ++j) {
      const double share = static_cast<double>(j) / static_cast<double>(n);
      circulant[j] = (1 - share) * (t[j] * scale) + share * (t[j > 0 ? n - j : 0] * scale);
    }
    return {spectrum_of(circulant), {}, scale};
  }
  Numbers skew(2 * n);  // One period, in which the sign changes half way.
  for (Index j = 0; j < n; ++j) {
    const double wrapped = j > 0 ? t[n - j] * scale : t[0] * scale;
    circulant[j] = (t[j] * scale + wrapped) / 2;
    skew[j] = (t[j] * scale - wrapped) / 2;
    skew[n + j] = -skew[j];
  }
  const auto optimal_of_skew = [n](Numbers elements) {
    elements.resize(n);
    for (Index j = 0; j < n; ++j)
      elements[j] *= static_cast<double>(n - 2 * j) / static_cast<double>(n);
    return spectrum_of(elements);
  };
  Numbers squared = spectrum_of(skew);
  for (double& value : squared) value *= value / 2;
  const Numbers s = optimal_of_skew(skew);
  WaveMoments moments{spectrum_of(circulant), optimal_of_skew(column_of(squared)), scale};
  for (Index k = 0; k < n; ++k) {
    moments.second[k] += moments.first[k] * (moments.first[k] + 2 * s[k]);
    moments.first[k] += s[k];
  }
  return moments;
}

Numbers eigenvalues_of(const ImageView& a, bool superoptimal) {
  Argument argument = only_matrix(a, "a");
  const bool is_column = a.columns == 1 && a.rows > 0;
  if (is_column) {
    std::swap(argument.view.rows, argument.view.columns);
    std::swap(argument.view.row_stride, argument.view.column_stride);
  }
  auto [values, second, scale] = is_column ? moments_of_toeplitz(argument.read(), superoptimal)
                                           : moments_of_dense(Symmetric(argument), superoptimal);
  const auto [low, high] = std::ranges::minmax(values);
  require(!superoptimal || low > epsilon * high || high < epsilon * low,
          "a must be definite to have a superoptimal circulant, but is not");
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] = (superoptimal ? second[k] / values[k] : values[k]) / scale;
  return values;
}

}  // namespace

Circulant Circulant::optimal(const ImageView& a) { return Circulant(eigenvalues_of(a, false)); }
Circulant Circulant::superoptimal(const ImageView& a) { return Circulant(eigenvalues_of(a, true)); }

std::vector<double> Circulant::column() const { return column_of(eigenvalues_); }

Circulant Circulant::inverse() const {
  const auto [low, high] = std::ranges::minmax(eigenvalues_);
  Numbers inverses = eigenvalues_;
  for (double& value : inverses) {
    require(std::abs(value) > 4 * epsilon * std::max(-low, high), "the circulant is singular");
    value = 1 / value;
  }
  return Circulant(std::move(inverses));
}

Image<double> Circulant::solve(const ImageView& b) const {
  const Index n = std::ssize(eigenvalues_);
  require(b.rows == n, "b has ", b.rows, " rows but must have ", n);
  const Circulant inverted = inverse();
  Image<double> solution(b.shape());
  const Matrix x = matrix_of(solution);
  only_matrix(b, "b").read(x);
  Waves waves(n);
  for (Index j = 0; j < x.columns; ++j) {
    const Matrix samples{waves.samples.data(), n, 1};
    copy(x.some_columns(j, 1), samples);
    waves.forward();
    waves.backward(inverted.eigenvalues_);
    copy(samples, x.some_columns(j, 1));
  }
  return solution;
}

Starts starts(const ImageView& a, StartKind kind) {
  const Symmetric matrix(only_matrix(a, "a"));
  const Index n = matrix.order();
  Starts made{{}, Image<double>({n, n}, 1, 0.0)};
  if (kind == StartKind::diagonal) {
    for (Index k = 0; k < n; ++k) {
      made.shifts.push_back(matrix.elements()(k, k));
      made.vectors(k, k) = 1;
    }
    return made;
  }
  made.shifts = eigenvalues_of(a, kind == StartKind::superoptimal);
  // Waves about the middle are even or odd, as a symmetric Toeplitz matrix's eigenvectors are.
  for (Index j = 0; j < n; ++j) {
    for (Index k = 0; k < n; ++k) {
      const Index half_turns = wrap(std::min(k, n - k) * (2 * j - n + 1), 2 * n);
      const double phase =
          std::numbers::pi * static_cast<double>(half_turns) / static_cast<double>(n);
      const double gain = std::sqrt((k == 0 || 2 * k == n ? 1 : 2) / static_cast<double>(n));
      made.vectors(j, k) = gain * (2 * k < n ? std::cos(phase) : std::sin(phase));
    }
  }
  return made;
}

}  // namespace corrfilt::linalg
