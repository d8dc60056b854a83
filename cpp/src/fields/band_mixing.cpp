#include "fields/band_mixing.hpp"

#include <corrfilt/linalg.hpp>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "core/statistics.hpp"

namespace corrfilt::fields {
namespace {

constexpr Index run_length = 256;
constexpr Index most_sampled_runs = 1024;
constexpr Index mixed_values = Index{1} << 15;

/// The finest detail is a second difference along so many axes.
constexpr std::size_t differenced_axes = 2;
/// So many neighbouring details tell as much as one independent sample.
constexpr double overlap_of_details = 4;
constexpr int factor_rounds = 30;
/// The least that counts as noise: as a share of the finest detail, and in bands of a size near 1.
constexpr double least_noise_share = 1e-3;
constexpr double least_noise = 1e-14;

/// The mean products of the bands, on runs spread over `size`. value(index, matrix, column) writes
/// one sample of them, or returns false.
template <class Value>
Image<double> mean_products(Index bands, Index size, const Value& value) {
  const Index runs = ceil_div(size, run_length);
  Image<double> products({bands, bands}, 1, 0);
  const MatrixBuffer values(bands, run_length);
  const BlasLimit limit(1);
  double count = 0;
  for (Index i = 0; i < std::min(runs, most_sampled_runs); ++i) {
    const Index first = (runs <= most_sampled_runs ? i : spread_index(i, runs)) * run_length;
    const Index length = std::min(run_length, size - first);
    Index kept = 0;
    for (Index index = first; index < first + length; ++index)
      kept += value(index, values, kept) ? 1 : 0;
    if (kept > 0) blas::gram(values.some_columns(0, kept), matrix_of(products), 1);
    count += static_cast<double>(kept);
    poll_interrupt();
  }
  for (Index i = 0; i < bands; ++i) {
    for (Index j = 0; j <= i; ++j) products(j, i) = products(i, j) /= std::max(count, 1.0);
  }
  return products;
}

linalg::Eigenpairs whitened_pairs(Image<double> products, std::span<const double> noise) {
  for (Index i = 0; i < products.rows(); ++i) {
    for (Index j = 0; j < products.rows(); ++j) products(i, j) /= std::sqrt(noise[i] * noise[j]);
  }
  return linalg::eigh(products);
}

/// Factor analysis: improves `noise` as the part of the products' diagonal that so many common
/// factors leave. Returns the strongest of the other directions, over their mean.
double separate(const Image<double>& products, Index factors, std::vector<double>& noise) {
  const Index count = products.rows();
  const Index others = count - factors;
  for (int round = 1;; ++round) {
    const linalg::Eigenpairs pairs = whitened_pairs(products, noise);
    const double level = sum(pairs.values.data(), others) / static_cast<double>(others);
    double change = 0;
    for (Index i = 0; i < count; ++i) {
      double shared = 0;
      for (Index k = others; k < count; ++k)
        shared += (pairs.values[k] - level) * pairs.vectors(i, k) * pairs.vectors(i, k);
      const double own = std::max(
          {products(i, i) - noise[i] * shared, least_noise_share * products(i, i), least_noise});
      change = std::max(change, std::abs(own / std::exchange(noise[i], own) - 1));
    }
    if (change < 2e-3 || round == factor_rounds) return pairs.values[others - 1] / level;
  }
}

}  // namespace

template <Real T>
std::vector<double> unshared_noise(std::span<T* const> bands, const Extents& shape) {
  const Index count = std::ssize(bands);
  std::vector<Lines> axes;
  std::vector<std::pair<Index, double>> taps = {{0, 1}};
  for (std::size_t axis = shape.size(); axis-- > 0 && axes.size() < differenced_axes;) {
    if (shape[axis] < 3) continue;
    const Index step = axes.emplace_back(shape, axis).inner;
    for (const auto& [offset, weight] : std::exchange(taps, {})) {
      for (Index k = 0; k < 3; ++k)
        taps.emplace_back(offset + k * step, weight * (k == 1 ? -2 : 1) / std::sqrt(6.0));
    }
  }
  const Image<double> products =
      mean_products(count, volume(shape), [&](Index index, Matrix values, Index column) {
        for (const Lines& lines : axes) {
          if (index / lines.inner % lines.length + 2 >= lines.length) return false;
        }
        for (Index band = 0; band < count; ++band) {
          double detail = 0;
          for (const auto& [offset, weight] : taps) detail += weight * bands[band][index + offset];
          values(band, column) = detail;
        }
        return true;
      });

  // Factors are added until what is left could be chance, or they could not be told from noise.
  std::vector<double> noise(count);
  for (Index i = 0; i < count; ++i) noise[i] = std::max(products(i, i), least_noise);
  const double sampled =
      static_cast<double>(std::min(volume(shape), most_sampled_runs * run_length));
  const double chance =
      1 + 2 * std::sqrt(overlap_of_details * static_cast<double>(count) / sampled);
  const Index most_factors = std::max<Index>(1, (count - 1) / 2);
  for (Index factors = 1; separate(products, factors, noise) > chance && factors < most_factors;)
    factors = std::min(most_factors, factors + 1 + factors / 2);
  return noise;
}

template <Real T>
BandMixing decorrelation(std::span<T* const> bands, Index size, std::span<const double> noise) {
  const Index count = std::ssize(bands);
  const auto samples = [&](Index index, Matrix values, Index column) {
    for (Index band = 0; band < count; ++band) values(band, column) = bands[band][index];
    return true;
  };
  const linalg::Eigenpairs pairs = whitened_pairs(mean_products(count, size, samples), noise);
  // The components keep the size of the band with the least noise, which T is sure to hold.
  const double unit = std::ranges::min(noise);
  BandMixing mixing = {Image<double>({count, count}), Image<double>({count, count}), unit};
  for (Index band = 0; band < count; ++band) {
    const double deviation = std::sqrt(noise[band] / unit);
    for (Index k = 0; k < count; ++k) {
      mixing.to_components(k, band) = pairs.vectors(band, count - 1 - k) / deviation;
      mixing.to_bands(band, k) = pairs.vectors(band, count - 1 - k) * deviation;
    }
  }
  return mixing;
}

template <Real T>
void mix(const Image<double>& matrix, std::span<T* const> bands, Index size) {
  const Index count = std::ssize(bands);
  const Index run = std::max(run_length, mixed_values / count / row_padding * row_padding);
  parallel_blas(ceil_div(size, run), static_cast<double>(size * count), [&](Index task) {
    const Index length = std::min(run, size - task * run);
    const MatrixBuffer before(count, length);
    const MatrixBuffer after(count, length);
    for (Index band = 0; band < count; ++band)
      std::copy_n(bands[band] + task * run, length, before.row(band));
    blas::multiply(matrix_of(matrix), before, after);
    for (Index band = 0; band < count; ++band)
      std::copy_n(after.row(band), length, bands[band] + task * run);
  });
}

template std::vector<double> unshared_noise(std::span<float* const>, const Extents&);
template std::vector<double> unshared_noise(std::span<double* const>, const Extents&);
template BandMixing decorrelation(std::span<float* const>, Index, std::span<const double>);
template BandMixing decorrelation(std::span<double* const>, Index, std::span<const double>);
template void mix(const Image<double>&, std::span<float* const>, Index);
template void mix(const Image<double>&, std::span<double* const>, Index);

}  // namespace corrfilt::fields
