#pragma once

#include <complex>
#include <corrfilt/correlation.hpp>
#include <corrfilt/image.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace corrfilt::filters {

/// The columns of Tables II and III in Mahalanobis, Kumar and Casasent (1987). An intensity is the
/// square of a value in the correlation plane.
struct PlaneStatistics {
  double centre_intensity = 0;
  double peak_intensity = 0;  ///< The largest anywhere,
  Index peak_row = 0;         ///< and its place.
  Index peak_column = 0;
  double n = 0;    ///< How many standard deviations that peak lies above the plane's mean.
  double psr = 0;  ///< The same, among the other values of the 11 x 11 square around the peak.
};

/// A designed filter. An image smaller than the kernel is thought of as padded with zeros, with
/// its pixel (rows / 2, columns / 2) on the same element of the kernel. A kernel of several bands
/// takes images of as many; one of a single band takes the luminance of any.
class Filter {
 public:
  explicit Filter(Image<double> kernel, double bias = 0)
      : kernel_(std::move(kernel)), bias_(bias) {}

  [[nodiscard]] const Image<double>& kernel() const { return kernel_; }
  /// Added to every correlation. Only mmcf() has one.
  [[nodiscard]] double bias() const { return bias_; }

  /// The kernel's unscaled discrete Fourier transform, band after band and row after row.
  [[nodiscard]] std::vector<std::complex<double>> spectrum() const;

  /// Linear correlation. In Mode::same an object peaks at its pixel (rows / 2, columns / 2).
  template <Real T = float>
  [[nodiscard]] Image<T> correlate(const ImageView& image, Mode mode = Mode::same) const;

  /// Circular correlation with an image no larger than the kernel. The plane has the kernel's
  /// shape, and no shift is at its element (rows / 2, columns / 2).
  [[nodiscard]] Image<double> plane(const ImageView& image) const;
  [[nodiscard]] std::vector<PlaneStatistics> statistics(std::span<const ImageView> images) const;

  /// For each image, the sum of squares of its circular correlation with the kernel, or of its
  /// linear correlation at every overlap. The bias plays no part.
  [[nodiscard]] std::vector<double> energies(std::span<const ImageView> images,
                                             bool circular = true) const;

  /// The kernel rounded to so many evenly spaced grey levels, one of which is zero.
  [[nodiscard]] Filter quantized(Index levels) const;

 private:
  [[nodiscard]] Bands bands() const {
    return kernel_.bands() > 1 ? Bands::separate : Bands::luminance;
  }
  void require_bands(const ImageView& image) const;

  Image<double> kernel_;
  double bias_;
};

// The designs take images of one shape. Their options share these fields:
//
//   peaks           The value of sum(kernel * image): one for all images, or one for each.
//   shape           The kernel's. The images' if absent; a larger one pads them with zeros.
//   weights         Each image's share in the means over images. Equal if empty.
//   noise_spectrum  The noise's power at each frequency, ordered like Filter::spectrum(), in one
//                   band or one for each. White if absent. Only its shape matters, not its scale.
//   bands           Bands::separate gives a kernel with a band for each of the images'.
//   zero_aliasing   Minimises the energy of linear correlation instead of circular (Fernandez,
//                   Boddeti, Rodriguez and Kumar 2015). `shape` is then no larger than the images',
//                   and a noise spectrum has twice their rows and columns.
//
// Below, X is an image's spectrum, m the mean of X, D the mean of |X|^2, and C the noise spectrum
// scaled to D's mean.

struct MaceOptions {
  std::vector<double> peaks = {1.0};
  std::optional<Shape> shape = std::nullopt;
  std::vector<double> weights = {};
  Bands bands = Bands::luminance;
  bool zero_aliasing = false;
};

/// Of all kernels that give each image its peak value, the one with the least mean energy of
/// correlation (Mahalanobis, Kumar and Casasent 1987).
Filter mace(std::span<const ImageView> images, const MaceOptions& options = {});

struct SdfOptions {
  std::vector<double> peaks = {1.0};
  std::optional<Shape> shape = std::nullopt;
  Bands bands = Bands::luminance;
};

/// The projection SDF: of all those kernels, the shortest.
Filter sdf(std::span<const ImageView> images, const SdfOptions& options = {});

struct MvsdfOptions {
  std::vector<double> peaks = {1.0};
  std::optional<Shape> shape = std::nullopt;
  std::optional<ImageView> noise_spectrum = std::nullopt;
  /// Instead of a spectrum: a positive definite matrix with a row for each value of the kernel,
  /// counted row after row with the bands of a pixel together.
  std::optional<ImageView> covariance = std::nullopt;
  Bands bands = Bands::luminance;
  bool zero_aliasing = false;
};

/// Of all those kernels, the one whose answer to the noise has the least variance. This is the
/// general solution: every constrained design is this one for some noise.
Filter mvsdf(std::span<const ImageView> images, const MvsdfOptions& options = {});

struct OtsdfOptions {
  std::vector<double> peaks = {1.0};
  std::optional<Shape> shape = std::nullopt;
  double alpha = 0.1;  ///< 0 is MACE; 1 minimises the response to noise alone.
  std::optional<ImageView> noise_spectrum = std::nullopt;
  std::vector<double> weights = {};
  Bands bands = Bands::luminance;
  bool zero_aliasing = false;
};

/// Meets the constraints of mace(), but minimises under the power (1 - alpha) D + alpha C.
Filter otsdf(std::span<const ImageView> images, const OtsdfOptions& options = {});

struct MinaceOptions {
  std::vector<double> peaks = {1.0};
  std::optional<Shape> shape = std::nullopt;
  double noise_level = 0.01;
  std::optional<ImageView> noise_spectrum = std::nullopt;
  Bands bands = Bands::luminance;
  bool zero_aliasing = false;
};

/// Meets them too, under the largest of each image's |X|^2 and noise_level C, band by band.
Filter minace(std::span<const ImageView> images, const MinaceOptions& options = {});

struct UmaceOptions {
  std::optional<Shape> shape = std::nullopt;
  std::vector<double> weights = {};
  Bands bands = Bands::luminance;
  bool zero_aliasing = false;
};

/// m / D: the largest mean peak for its mean energy, with no constraints.
Filter umace(std::span<const ImageView> images, const UmaceOptions& options = {});

struct MachOptions {
  std::optional<Shape> shape = std::nullopt;
  double alpha = 0.1;  ///< For tolerance of noise,
  double beta = 0.1;   ///< for sharp peaks,
  double gamma = 1;    ///< and for planes that are alike.
  std::optional<ImageView> noise_spectrum = std::nullopt;
  std::vector<double> weights = {};
  Bands bands = Bands::luminance;
  bool zero_aliasing = false;
};

/// m / (alpha C + beta D + gamma S), where S is the mean of |X - m|^2.
Filter mach(std::span<const ImageView> images, const MachOptions& options = {});

struct ResponseOptions {
  std::optional<Shape> shape = std::nullopt;
  double sigma = 2;              ///< Of the Gaussian peak that is wanted, in pixels; 0 for a delta.
  double regularization = 0.01;  ///< The e below, as a share of D's mean.
  std::vector<double> weights = {};
  Bands bands = Bands::luminance;
  bool zero_aliasing = false;
};

/// The mean of X G / (|X|^2 + e), where G is the spectrum of the wanted peak, of height 1.
Filter asef(std::span<const ImageView> images, const ResponseOptions& options = {});

/// m G / (D + e): the least mean squared difference between the planes and that peak.
Filter mosse(std::span<const ImageView> images, const ResponseOptions& options = {});

struct MmcfOptions {
  std::optional<Shape> shape = std::nullopt;
  double alpha = 0.1;
  double cost = 10;  ///< Of each unit by which an image falls short of the margin.
  std::optional<ImageView> noise_spectrum = std::nullopt;
  Bands bands = Bands::luminance;
  bool zero_aliasing = false;
};

/// The maximum-margin filter: a support vector machine that minimises half of otsdf()'s energy,
/// with peaks of at least 1 for targets and at most -1 for the other images, bias included.
Filter mmcf(std::span<const ImageView> images, const std::vector<bool>& is_target,
            const MmcfOptions& options = {});

struct ScatterOptions {
  double power = 3;  ///< Smaller is slower; larger may oscillate, which ends the search early.
  Index max_rounds = 50;
};

struct ScatterRound {
  std::vector<double> weights;
  std::vector<double> energies;
  double mean_energy = 0;
  double scatter = 0;  ///< The variance of the energies.
};

struct ScatterReduction {
  Filter filter;
  std::vector<ScatterRound> rounds;  ///< From plain MACE to `filter`.
};

/// Evens out the images' energies under mace(), as in Table I of the paper: designs again with the
/// weights (energy / largest energy)^power for as long as the scatter falls.
ScatterReduction reduce_scatter(std::span<const ImageView> images, const MaceOptions& design = {},
                                const ScatterOptions& options = {});

/// MACE in two stages. Its spectrum is `prefilter` times that of `projection`.
struct Cascade {
  Image<double> prefilter;  ///< D^-1/2 at each frequency, ordered like Filter::spectrum().
  std::vector<Image<double>> whitened;  ///< The padded images, after the prefilter.
  Filter projection;                    ///< Their sdf().
};

/// For luminance and circular correlation.
Cascade split_mace(std::span<const ImageView> images, const MaceOptions& options = {});

}  // namespace corrfilt::filters
