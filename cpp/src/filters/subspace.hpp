#pragma once

#include <functional>
#include <span>
#include <vector>

#include "filters/image_spectra.hpp"

namespace corrfilt::filters {

/// The filters T^-1 X w. Every design with a constraint or a margin for each image is one of them.
struct Subspace {
  Image<double> gram;  ///< X* T^-1 X, on and below the diagonal.
  std::function<Image<double>(std::span<const double> weights)> kernel;
  /// The Gram matrix times the weights, by way of the filter, which rounds less.
  std::function<std::vector<double>(std::span<const double> weights)> peaks;
};

/// For circular correlation, where T is diagonal. The result borrows `images`, which are whitened.
Subspace diagonal_subspace(ImageSpectra& images, CrossSpectrum penalty);

/// For any T, given T^-1 times each image. The result's `peaks` borrows `images`.
Subspace solved_subspace(std::span<const Image<double>> images,
                         std::vector<Image<double>> solutions);

/// For white noise, or a full covariance as MvsdfOptions describes it. These need no transforms.
Subspace pixel_subspace(const TrainingImages& images, const std::optional<ImageView>& covariance);

/// The sum of each image times its weight.
Image<double> combination(std::span<const Image<double>> images, std::span<const double> weights);

}  // namespace corrfilt::filters
