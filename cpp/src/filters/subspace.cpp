#include "filters/subspace.hpp"

#include <cmath>

#include "core/blas.hpp"
#include "core/errors.hpp"
#include "core/lapack.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "filters/whitener.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::filters {
namespace {

constexpr Index most_covariance_rows = 16384;
constexpr double symmetry_tolerance = 1e-6;

/// Calls scale(bin, inverse) with one over the weight that each bin has in a dot product of planes.
template <class Scale>
void for_each_share(const HalfTransform& transform, Scale scale) {
  const Index rows = transform.shape().rows;
  for (Index first = 0; first < transform.bins(); first += rows) {
    const double inverse =
        static_cast<double>(area(transform.shape())) / transform.multiplicity(first);
    for (Index bin = first; bin < first + rows; ++bin) scale(bin, inverse);
  }
}

/// From values with the bands of a pixel together, to values band after band.
Image<double> by_band(const Image<double>& covariance, Index bands) {
  const Index pixels = covariance.rows() / bands;
  const auto source = [&](Index value) { return value % pixels * bands + value / pixels; };
  Image<double> sorted(covariance.shape(), 1, 0.0);
  for (Index i = 0; i < sorted.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) sorted(i, j) = covariance(source(i), source(j));
  }
  return sorted;
}

SemidefiniteSolver solver_for(const ImageView& covariance, Index order, Index bands) {
  require_pixels(covariance, "covariance");
  require(order <= most_covariance_rows, "the filter has ", order,
          " values but a full covariance allows at most ", most_covariance_rows,
          "; give a noise_spectrum instead");
  require(covariance.shape() == Shape{order, order} && covariance.bands == 1, "covariance is ",
          covariance.shape(), " but must be ", Shape{order, order},
          ", with a row for each value of the filter");
  Image<double> matrix = RowReader<double>(covariance, Bands::luminance).copy();
  require(all_finite(matrix), "covariance holds NaN or infinity but must be finite");
  const double allowed = symmetry_tolerance * magnitude(matrix);
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j < i; ++j) {
      require(std::abs(matrix(i, j) - matrix(j, i)) <= allowed, "covariance differs at (", i, ", ",
              j, ") and (", j, ", ", i, ") but must be symmetric");
    }
  }
  if (bands > 1) matrix = by_band(matrix, bands);
  SemidefiniteSolver solver(std::move(matrix));
  require(solver.rank() == order,
          "covariance is singular or indefinite but must be positive definite; add a little to "
          "its diagonal");
  return solver;
}

}  // namespace

Subspace diagonal_subspace(ImageSpectra& images, CrossSpectrum penalty) {
  // With each bin's weight in T, the dot product of two whitened half spectra as real vectors is
  // x T^-1 y in the image plane, and the Gram matrix is one real rank-k update.
  const HalfTransform& transform = images.transform();
  const Index channels = images.channels();
  for (Index i = 0; i < channels * channels; ++i) {
    double* part = penalty.part(i / channels, i % channels);
    for_each_share(transform, [part](Index bin, double inverse) { part[bin] *= inverse; });
  }
  Whitener whitener(penalty);

  // One channel is whitened piece by piece, while it is in cache. Several depend on each other.
  if (channels > 1) {
    parallel_for(images.size(), static_cast<double>(images.size() * images.length() * channels),
                 [&](Index i) { whitener.whiten(images[i]); });
  }
  const auto whiten_piece = [&](Index first, Index length) {
    for (Index i = 0; i < images.size() && channels == 1; ++i)
      whitener.whiten(images[i], first / 2, length / 2);
  };
  Image<double> gram =
      gram_matrix({reinterpret_cast<const double*>(images[0]), images.size(), 2 * images.length()},
                  whiten_piece);
  return {std::move(gram),
          [&images, whitener = std::move(whitener)](std::span<const double> weights) {
            Buffer<Complex> filter = images.combination(weights);
            whitener.unwhiten_filter(filter.data());
            for (Index channel = 0; channel < images.channels(); ++channel) {
              Complex* values = &filter[channel * images.transform().stride()];
              for_each_share(images.transform(),
                             [values](Index bin, double inverse) { values[bin] *= inverse; });
            }
            return images.transform().image_of<double>(filter.data(), images.channels());
          },
          [&images](std::span<const double> weights) {
            const Buffer<Complex> filter = images.combination(weights);
            std::vector<double> peaks(weights.size());
            for (Index i = 0; i < images.size(); ++i) {
              peaks[i] = dot(reinterpret_cast<const double*>(images[i]),
                             reinterpret_cast<const double*>(filter.data()), 2 * images.length());
            }
            return peaks;
          }};
}

Subspace solved_subspace(std::span<const Image<double>> images,
                         std::vector<Image<double>> solutions) {
  const Index count = std::ssize(images);
  Image<double> gram({count, count}, 1, 0.0);
  parallel_for(count, 0.1 * static_cast<double>(count * count * std::ssize(images[0].pixels())),
               [&](Index i) {
                 for (Index j = 0; j <= i; ++j) gram(i, j) = dot(images[i], solutions[j]);
               });
  const auto kernel =
      [solved = std::make_shared<const std::vector<Image<double>>>(std::move(solutions))](
          std::span<const double> weights) { return combination(*solved, weights); };
  return {std::move(gram), kernel, [images, kernel](std::span<const double> weights) {
            const Image<double> filter = kernel(weights);
            std::vector<double> peaks(weights.size());
            std::ranges::transform(images, peaks.begin(),
                                   [&](const Image<double>& image) { return dot(image, filter); });
            return peaks;
          }};
}

Subspace pixel_subspace(const TrainingImages& images, const std::optional<ImageView>& covariance) {
  const Index order = area(images.kernel_shape()) * images.channels();
  const std::optional<ConstMatrix> borrowed = images.rows_in_place();
  const auto copies = std::make_shared<MatrixBuffer>(borrowed ? 0 : images.size(), order);
  parallel_for(copies->rows, static_cast<double>(images.size() * order),
               [&](Index i) { images.read_under_kernel(i, copies->row(i)); });
  const ConstMatrix rows = borrowed.value_or(*copies);
  std::shared_ptr<const SemidefiniteSolver> noise;
  MatrixBuffer whitened;
  if (covariance) {
    noise = std::make_shared<const SemidefiniteSolver>(
        solver_for(*covariance, order, images.channels()));
    whitened = noise->whitened(rows);
  }
  Image<double> gram = gram_matrix(covariance ? whitened.transposed() : rows);
  for (Index i = 0; i < images.size(); ++i) {
    // Reading an image names it if it is not finite.
    if (!std::isfinite(gram(i, i))) images.read_under_kernel(i, Buffer<double>(order).data());
    require_finite_power(gram(i, i));
  }
  const auto kernel = [=, owner = copies, shape = images.kernel_shape(),
                       channels = images.channels()](std::span<const double> weights) {
    Image<double> filter(shape, channels);
    parallel_multiply({weights.data(), 1, rows.rows}, rows, {filter.row(0), 1, order});
    if (noise) std::ranges::copy(noise->solve(filter.pixels()), filter.row(0));
    return filter;
  };
  return {std::move(gram), kernel, [=](std::span<const double> weights) {
            const Image<double> filter = kernel(weights);
            std::vector<double> peaks(weights.size());
            for (Index i = 0; i < rows.rows; ++i) peaks[i] = dot(rows.row(i), filter.row(0), order);
            return peaks;
          }};
}

Image<double> combination(std::span<const Image<double>> images, std::span<const double> weights) {
  Image<double> total(images.front().shape(), images.front().bands(), 0.0);
  for (std::size_t i = 0; i < images.size(); ++i) add_scaled(total, images[i], weights[i]);
  return total;
}

}  // namespace corrfilt::filters
