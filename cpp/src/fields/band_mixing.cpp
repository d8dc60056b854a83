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

/// So many neighbouring details tell as much as one independent sample.
constexpr double overlap_of_details = 4;
constexpr double samples_per_factor = 25;
constexpr Index most_factors_of_any = 40;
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
    // A band that is made from others leaves a direction without any noise.
    const auto lowest =
        std::min(std::ranges::lower_bound(pairs.values, 1e-2 * pairs.values[others - 1]),
                 pairs.values.begin() + others - 1);
    const Index alive = pairs.values.begin() + others - lowest;
    const double level = sum(&*lowest, alive) / static_cast<double>(alive);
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

std::vector<double> unshared_noise(const std::vector<std::vector<double>>& details) {
  // A band without detail, such as a mask, says nothing about the others.
  std::vector<std::size_t> bands;
  for (std::size_t band = 0; band < details.size(); ++band) {
    if (std::ranges::any_of(details[band],
                            [](double detail) { return detail * detail > least_noise; }))
      bands.push_back(band);
  }
  std::vector<double> all(details.size(), least_noise);
  if (bands.empty()) return all;
  const Index count = std::ssize(bands);
  double sampled = 0;
  const Image<double> products = mean_products(count, std::ssize(details.front()),
                                               [&](Index index, Matrix values, Index column) {
                                                 for (Index i = 0; i < count; ++i) {
                                                   values(i, column) = details[bands[i]][index];
                                                   if (std::isnan(values(i, column))) return false;
                                                 }
                                                 ++sampled;
                                                 return true;
                                               });

  // Factors are added until what is left could be chance (Marchenko and Pastur 1967), or they
  // could not be told from noise.
  std::vector<double> noise(count);
  for (Index i = 0; i < count; ++i) noise[i] = std::max(products(i, i), least_noise);
  const double independent = sampled / overlap_of_details;
  const double chance = std::pow(1 + std::sqrt(static_cast<double>(count) / independent), 2);
  const Index most_factors =
      std::min({count == 2 ? 1 : (count - 1) / 2,
                static_cast<Index>(independent / samples_per_factor), most_factors_of_any});
  for (Index factors = std::min<Index>(1, most_factors);
       factors > 0 && separate(products, factors, noise) > chance && factors < most_factors;) {
    factors = std::min(most_factors, factors + 1 + factors / 2);
  }
  for (Index i = 0; i < count; ++i) all[bands[i]] = noise[i];
  return all;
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

template BandMixing decorrelation(std::span<float* const>, Index, std::span<const double>);
template BandMixing decorrelation(std::span<double* const>, Index, std::span<const double>);
template void mix(const Image<double>&, std::span<float* const>, Index);
template void mix(const Image<double>&, std::span<double* const>, Index);

}  // namespace corrfilt::fields
