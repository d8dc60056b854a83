#include <corrfilt/linalg.hpp>

#include "core/blas.hpp"
#include "core/blas_threads.hpp"
#include "fields/axis.hpp"
#include "fields/grid.hpp"

namespace corrfilt::fields {
namespace {

constexpr Index largest_radius = 2048;
constexpr double most_weights = 1e8;

linalg::Eigenpairs correlation_pairs(const Axis& axis, Index length) {
  const std::vector<double> correlation = Correlation(axis).at_whole_lags(length);
  Image<double> matrix({length, length});
  for (Index i = 0; i < length; ++i) {
    for (Index j = 0; j < length; ++j) matrix(i, j) = correlation[std::abs(i - j)];
  }
  return linalg::eigh(matrix);
}

}  // namespace

// The window's correlation matrix is a Kronecker product, so eq. (6) is diagonal in the products
// of the axes' eigenvectors.
Array<double> ARField::wiener_weights(double snr, const Extents& radius) const {
  require_snr(snr);
  require_axes("radius", std::ssize(radius));
  Extents shape;
  double count = 1;
  for (const Index reach : radius) {
    require(reach >= 0 && reach <= largest_radius, "radius is ", reach, " but must be from 0 to ",
            largest_radius);
    count *= static_cast<double>(shape.emplace_back(2 * reach + 1));
  }
  require(count <= most_weights, "the window is ", spelled(shape), " but may have at most ",
          most_weights, " weights");

  std::vector<Image<double>> vectors;
  std::vector<std::vector<double>> values;
  std::vector<std::vector<double>> centres;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    linalg::Eigenpairs pairs = correlation_pairs(axes_[k], shape[k]);
    for (double& value : pairs.values) value = std::max(value, 0.0);
    centres.emplace_back(pairs.vectors.row(radius[k]), pairs.vectors.row(radius[k]) + shape[k]);
    values.push_back(std::move(pairs.values));
    vectors.push_back(std::move(pairs.vectors));
  }
  using Values = decltype(Array<double>::values);
  Values weights = outer_product<Values>(centres);
  Values other = outer_product<Values>(values);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] *= other[i] / (other[i] + 1 / snr);

  // Each product takes the first axis out of its eigenbasis, and makes it the last.
  const BlasLimit limit(1);
  for (const Image<double>& basis : vectors) {
    const Index rest = std::ssize(weights) / basis.rows();
    blas::multiply(ConstMatrix{weights.data(), basis.rows(), rest}.transposed(),
                   matrix_of(basis).transposed(), {other.data(), rest, basis.rows()});
    weights.swap(other);
  }
  return {shape, std::move(weights)};
}

}  // namespace corrfilt::fields
