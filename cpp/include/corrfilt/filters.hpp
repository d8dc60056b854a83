#pragma once

#include <complex>
#include <corrfilt/correlation.hpp>
#include <corrfilt/image.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace corrfilt::filters {

/// A designed filter. An image smaller than the kernel is thought of as padded with zeros, with
/// its pixel (rows / 2, columns / 2) on the same element of the kernel.
class Filter {
 public:
  explicit Filter(Image<double> kernel) : kernel_(std::move(kernel)) {}

  [[nodiscard]] const Image<double>& kernel() const { return kernel_; }

  /// The kernel's unscaled discrete Fourier transform, row after row.
  [[nodiscard]] std::vector<std::complex<double>> spectrum() const;

  /// Linear correlation. In Mode::same an object peaks at its pixel (rows / 2, columns / 2).
  template <Real T = float>
  [[nodiscard]] Image<T> correlate(const ImageView& image, Mode mode = Mode::same) const {
    return corrfilt::correlate<T>(image, kernel_, {.mode = mode});
  }

  /// For each image, the sum of squares of its circular correlation with the kernel.
  [[nodiscard]] std::vector<double> energies(std::span<const ImageView> images) const;

 private:
  Image<double> kernel_;
};

struct MaceOptions {
  std::vector<double> peaks = {1.0};          ///< One value for all images, or one for each.
  std::optional<Shape> shape = std::nullopt;  ///< The kernel's shape, if larger than the images'.
};

/// Of all kernels with sum(kernel * image) equal to each image's peak value, the one with the
/// least mean energy of circular correlation (Mahalanobis, Kumar and Casasent 1987).
Filter mace(std::span<const ImageView> images, const MaceOptions& options = {});

struct OtsdfOptions {
  std::vector<double> peaks = {1.0};
  std::optional<Shape> shape = std::nullopt;
  double alpha = 0.1;  ///< 0 is MACE; 1 minimises the response to noise alone.
  /// The noise's power at each frequency, shaped and ordered like spectrum(). White if absent.
  std::optional<ImageView> noise_spectrum = std::nullopt;
};

/// Meets the constraints of mace(), but minimises under the power (1 - alpha) D + alpha C, where D
/// is the images' mean power spectrum and C the noise's, each scaled to a mean of 1.
Filter otsdf(std::span<const ImageView> images, const OtsdfOptions& options = {});

}  // namespace corrfilt::filters
